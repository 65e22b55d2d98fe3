#include "pipeline/run.h"

#include "base/log.h"
#include "pipeline/stream.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds first_backoff = 100ms;
constexpr Milliseconds max_backoff = 5s;
// A session that fails sooner than this is still in the same trouble.
constexpr Milliseconds healthy_after = 10s;

void run_session(const Environment& environment, Script* script, Stop& stop) {
  Session session(environment, Session::IfSlotIsActive::stand_by);
  if (script != nullptr) {
    script->start([&](std::string_view topic) { return session.topics.open(topic).partitions; });
  }
  session.create_slot_if_new();
  const Session::Taken taken = session.take();
  const Mark start = session.resume(taken);
  Stream stream(session, script, taken.slot.value_or(Slot()), start);

  stop.needs_drain = true;
  stream.run(stop);
}

void report_retry(const Environment& environment, const Error& error) {
  ++environment.counters.retries;
  environment.board.update(environment.clock.now(), [&](Status& status) {
    status.phase = Phase::retrying;
    status.last_error = error.what();
    status.last_error_at = environment.clock.wall_time();
    status.counters = environment.counters;
  });
}

}  // namespace

void run_pipeline(const Environment& environment, Script* script, Stop& stop) {
  for (Milliseconds backoff = first_backoff; !stop.requested;) {
    const Instant began = environment.clock.now();
    try {
      run_session(environment, script, stop);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::transient) throw;
      if (stop.requested) return log::write(log::Level::warning, error);
      stop.needs_drain = false;
      // A standby's connections may have gone stale, and its takeover must not wait for that.
      const bool stood_by = environment.board.read().phase == Phase::standby;
      report_retry(environment, error);
      if (stood_by || environment.clock.now() - began >= healthy_after) backoff = first_backoff;
      log::write(
          log::Level::warning,
          Error(error.kind(), fmt::format("{}; retrying in {} ms", error.what(), backoff.count()),
                error.hint()));
      environment.clock.sleep(backoff);
      backoff = std::min(backoff * 2, max_backoff);
    }
  }
}

}  // namespace pgsluice
