#include "ops/report.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

// Empty unless it has waited for too long.
std::string stall_of(const Status& status, Milliseconds patience, Instant now) {
  const auto overdue = [&](std::optional<Instant> since, std::string_view what) {
    return since && now - *since >= patience ? fmt::format("{} for {} s", what, (now - *since) / 1s)
                                             : "";
  };
  if (status.phase == Phase::starting) {
    return overdue(status.phase_since,
                   "a server, or a transaction that a new slot waits for, has held up the start");
  }
  std::string stall = overdue(status.reported_at, "a call to a server or the script has hung");
  if (status.phase == Phase::standby || !stall.empty()) return stall;
  stall = overdue(status.awaiting_kafka_since, "Kafka has acknowledged nothing");
  // While Kafka is awaited the server is not read, so its silence means nothing.
  if (status.awaiting_kafka_since) return stall;
  return overdue(status.awaiting_server_since,
                 "PostgreSQL has had more to send, but sent nothing,");
}

}  // namespace

std::string Report::summary() const {
  return fmt::format("{}{}{}", state_name(), reason.empty() ? "" : ": ", on_one_line(reason));
}

Report assess(Status status, Milliseconds patience, Instant now, WallTime wall_time) {
  Report report;
  if (status.phase == Phase::retrying) {
    report.state = State::retrying;
    report.reason = status.last_error;
  } else if (report.reason = stall_of(status, patience, now); !report.reason.empty()) {
    report.state = State::stalled;
    // A start may wait for as long as another session's transaction runs.
    report.hung = status.phase != Phase::starting && now - status.reported_at >= patience;
  } else if (status.phase != Phase::starting) {
    report.state = status.phase == Phase::standby ? State::standby : State::streaming;
  }

  status.idle &= report.state == State::streaming;
  if (status.idle) {
    report.lag_s = 0;
  } else if (status.complete_until && status.phase != Phase::standby) {
    const std::chrono::duration<double> lag = wall_time - *status.complete_until;
    report.lag_s = std::max(lag.count(), 0.0);  // The server's clock may be ahead.
  }
  report.status = std::move(status);
  return report;
}

}  // namespace pgsluice
