// A report as JSON, and that JSON as lines for people.
#pragma once

#include <string>
#include <string_view>

#include "ops/report.h"

namespace pgsluice {

// One line. docs/monitoring.md lists the members.
std::string status_json(const Report& report, const std::string& slot);
std::string status_text(std::string_view json);

}  // namespace pgsluice
