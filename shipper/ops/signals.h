// SIGTERM and SIGINT as a request to stop, and SIGHUP as one to reload the script.
#pragma once

#include "base/clock.h"
#include "base/stop.h"

namespace pgsluice {

// Call it before any thread starts. After a signal the process exits with 0: at once if there is
// nothing to drain, and at the latest after `timeout` or a second signal. That is as safe as a
// crash, so no blocking call needs to be interruptible. `stop` must outlive main().
void stop_on_signal(Stop& stop, Milliseconds timeout);

}  // namespace pgsluice
