// A slot on a real server, read through whichever output plugin it has.
#pragma once

#include <memory>

#include "config/config.h"
#include "source/source.h"

namespace pgsluice {

// What one connection learned that the next one needs.
struct SourceLessons {
  bool patterns_checked = false;
  bool after_error = false;  // The last stream ended in an ERROR.
};

// Connects and checks the server. The arguments must outlive the result.
std::unique_ptr<Source> open_server_source(const Config& config, SourceLessons& lessons);

}  // namespace pgsluice
