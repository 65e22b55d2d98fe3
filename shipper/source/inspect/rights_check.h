// The rights on tables that the shipper's role lacks. Each check is one query.
#pragma once

#include "base/findings.h"
#include "source/pgoutput/publication.h"

namespace pgsluice {

// For copies. A column that is excluded need not be readable.
void check_right_to_read(Connection& sql, const TableFilter& filter,
                         const std::vector<CapturedTable>& tables, Findings& findings);

void check_right_to_publish(Connection& sql, const Publication::Plan& plan, Findings& findings);

}  // namespace pgsluice
