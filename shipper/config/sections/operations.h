// How the process reports on itself.
#pragma once

#include "base/log.h"
#include "config/values.h"

namespace pgsluice {

struct HttpConfig {
  std::string listen;
  Milliseconds stall_timeout{};
};

struct LogConfig {
  log::Level level{};
  log::Format format{};
};

}  // namespace pgsluice
