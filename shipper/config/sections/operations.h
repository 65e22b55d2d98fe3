// How the process reports on itself.
#pragma once

#include "base/log.h"
#include "config/values.h"

namespace pgsluice {

struct HttpConfig {
  std::string listen;
};

struct LogConfig {
  log::Level level{};
};

}  // namespace pgsluice
