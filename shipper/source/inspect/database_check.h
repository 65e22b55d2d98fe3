// All that start-up would refuse about the server, the role and the tables, and what it cannot see.
#pragma once

#include "base/findings.h"
#include "source/inspect/inspector.h"

namespace pgsluice {

struct DatabaseFacts {
  std::optional<Server> server;  // Empty if the role cannot replicate, or the slot is not ours.
  std::optional<Slot> slot;
  std::vector<CapturedTable> tables;  // Without those that are excluded.
};

// Changes nothing. The number of queries does not depend on the number of tables.
DatabaseFacts check_database(const Config& config, Inspector& inspector, Findings& findings);

}  // namespace pgsluice
