// A request to stop, shared between the thread that hears signals and the pipeline.
#pragma once

#include <atomic>

namespace pgsluice {

struct Stop {
  std::atomic<bool> requested = false;
  // Set while there are records to drain. At other times the process may simply exit.
  std::atomic<bool> needs_drain = false;
};

}  // namespace pgsluice
