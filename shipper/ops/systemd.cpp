#include "ops/systemd.h"

#include <systemd/sd-daemon.h>

#include <cstdlib>

#include "base/repeat.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds interval = 100ms;
constexpr Milliseconds refresh_interval = 1s;

// A restart would not end an outage, so only a hung pipeline lets the watchdog starve.
std::string message_for(const Report& report) {
  std::string message = "STATUS=" + report.summary().substr(0, 1000);
  if (report.ready()) message += "\nREADY=1";
  if (!report.hung) message += "\nWATCHDOG=1";
  return message;
}

}  // namespace

std::jthread notify_systemd(std::function<Report()> report) {
  if (std::getenv("NOTIFY_SOCKET") == nullptr) return {};
  uint64_t watchdog_us = 0;
  Milliseconds refresh = refresh_interval;
  if (sd_watchdog_enabled(0, &watchdog_us) > 0)
    refresh = std::min(refresh, Milliseconds(watchdog_us / 1000 / 4));

  return repeat(interval, [report = std::move(report), refresh, last = State::stopped,
                           sent_at = Instant()]() mutable {
    const Report current = report();
    const Instant now = std::chrono::steady_clock::now();
    if (current.state == last && now - sent_at < refresh) return;
    std::string message = message_for(current);
    // A new slot waits for running transactions, and would wait anew after a restart.
    if (current.status.phase == Phase::starting) message += "\nEXTEND_TIMEOUT_USEC=10000000";
    sd_notify(0, message.c_str());
    last = current.state;
    sent_at = now;
  });
}

}  // namespace pgsluice
