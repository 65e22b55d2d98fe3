#include "ops/signals.h"

#include <csignal>
#include <cstdlib>
#include <thread>

#include "base/log.h"

namespace pgsluice {

void stop_on_signal(Stop& stop, Milliseconds timeout) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  std::thread([&stop, timeout, signals] {
    int signal = 0;
    while (sigwait(&signals, &signal) == 0 && signal == SIGHUP) stop.reload_requested = true;
    stop.requested = true;
    constexpr Milliseconds step{20};
    const timespec pause{0, std::chrono::nanoseconds(step).count()};
    for (Milliseconds waited{}; stop.needs_drain; waited += step) {
      signal = sigtimedwait(&signals, nullptr, &pause);
      if (waited < timeout && (signal < 0 || signal == SIGHUP)) continue;
      log::warning(
          "stopping without a last checkpoint; the next start goes on from the one before");
      break;
    }
    std::_Exit(EXIT_SUCCESS);
  }).detach();
}

}  // namespace pgsluice
