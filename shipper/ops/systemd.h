// Tells systemd when the shipper is ready, how it is, and that it has not hung.
#pragma once

#include <functional>
#include <thread>

#include "ops/report.h"

namespace pgsluice {

// Until the result is destroyed. Outside systemd it starts no thread.
std::jthread notify_systemd(std::function<Report()> report);

}  // namespace pgsluice
