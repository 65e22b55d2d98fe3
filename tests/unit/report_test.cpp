// The judgement of health, at times that a test of real servers cannot choose.
#include "ops/report.h"

#include <doctest/doctest.h>

#include "ops/metrics.h"
#include "ops/status_page.h"

namespace pgsluice::test {
namespace {

using namespace std::chrono_literals;

constexpr Instant now(24h);
constexpr WallTime wall_time(24h);

Status in_phase(Phase phase) {
  Status status;
  status.phase = phase;
  status.phase_since = now - 1h;
  status.reported_at = now;
  return status;
}

Report assessed(const Status& status) { return assess(status, 20s, now, wall_time); }

TEST_CASE("report: a stream that is far behind but moving is well") {
  Status status = in_phase(Phase::streaming);
  status.complete_until = wall_time - 1h;
  status.awaiting_kafka_since = now - 1s;
  status.awaiting_server_since = now - 1min;
  CHECK(assessed(status).ready());
  CHECK(assessed(status).lag_s == 3600);

  status.awaiting_kafka_since.reset();
  CHECK(assessed(status).state == State::stalled);
  CHECK_FALSE(assessed(status).hung);
}

TEST_CASE("report: a pipeline that hung while idle is neither idle nor without lag") {
  Status status = in_phase(Phase::streaming);
  status.idle = true;
  status.complete_until = wall_time - 19s;
  status.reported_at = now - 19s;
  CHECK(assessed(status).lag_s == 0);

  status.reported_at = now - 20s;
  const Report report = assessed(status);
  CHECK(report.hung);
  CHECK_FALSE(report.healthy());
  CHECK_FALSE(report.status.idle);
  CHECK(report.lag_s == 19);
}

TEST_CASE("report: what a stream left on the board does not count against a standby") {
  Status status = in_phase(Phase::standby);
  status.awaiting_kafka_since = now - 1h;
  status.complete_until = wall_time - 1h;
  CHECK(assessed(status).ready());
  CHECK_FALSE(assessed(status).lag_s.has_value());
}

TEST_CASE("report: names that are not UTF-8 or hold line breaks spoil no page") {
  Status status = in_phase(Phase::retrying);
  status.last_error = "caf\xe9\nREADY=1";
  status.counters.by_table = {{"", {1}}, {"public.caf\xe9", {2}}, {"public.\xff", {4}}};
  const Report report = assessed(status);

  CHECK(report.summary().find('\n') == std::string::npos);
  CHECK(status_text(status_json(report, "s")).contains("caf\uFFFD READY=1"));
  CHECK(metrics_text(report, "s").contains("table=\"(other)\",operation=\"insert\"} 7\n"));
}

}  // namespace
}  // namespace pgsluice::test
