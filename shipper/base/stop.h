// Requests to stop or reload, shared between the thread that hears signals and the pipeline.
#pragma once

#include <atomic>

namespace pgsluice {

struct Stop {
  std::atomic<bool> requested = false;
  // Set while there are records to drain. At other times the process may simply exit.
  std::atomic<bool> needs_drain = false;
  std::atomic<bool> reload_requested = false;  // Of the script.
};

}  // namespace pgsluice
