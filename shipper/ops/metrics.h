// A report in Prometheus's text format.
#pragma once

#include <string>

#include "ops/report.h"

namespace pgsluice {

// Every series has `slot` as a label. What is not known is left out, and never shown as 0.
std::string metrics_text(const Report& report, const std::string& slot);

}  // namespace pgsluice
