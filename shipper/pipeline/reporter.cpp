#include "pipeline/reporter.h"

#include <algorithm>

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds publish_interval = 100ms;
// A session that has lasted this long has got past the fault that ended the last one.
constexpr Milliseconds recovered_after = 10s;
// A group spans at most this part of its age, which keeps a backlog's groups few.
constexpr int64_t group_precision = 32;

WallTime wall_time_of(int64_t microseconds) { return WallTime(microseconds * 1us); }

}  // namespace

Reporter::Reporter(Session& session, const Checkpointer& checkpointer,
                   const std::optional<Copier>& copier)
    : session_(session),
      environment_(session.environment),
      checkpointer_(checkpointer),
      copier_(copier),
      began_at_(environment_.clock.now()),
      batch_at_(began_at_) {
  session.while_waiting = [this] { tick(); };
}

Reporter::~Reporter() {
  session_.while_waiting = [] {};
}

void Reporter::note_batch(const Batch& batch) {
  caught_up_ = batch.caught_up;
  batch_at_ = environment_.clock.now();
  batch_us_ = environment_.clock.wall_time().time_since_epoch() / 1us;
  if (batch.transactions.empty()) return;
  newest_commit_us_ = std::max(newest_commit_us_, batch.transactions.back().commit.time_us);
}

void Reporter::note_change(const Change& change) {
  // A message outside a transaction has no commit time.
  const int64_t commit_us = change.commit->time_us != 0 ? change.commit->time_us : batch_us_;
  if (undelivered_.empty() || std::abs(commit_us - undelivered_.back().commit_us) >
                                  std::abs(batch_us_ - commit_us) / group_precision) {
    undelivered_.push_back({change.position, commit_us, 0});
  }
  // A group that grew without end would never count as delivered.
  constexpr uint64_t max_group_changes = 4096;
  if (undelivered_.back().changes == max_group_changes)
    undelivered_.push_back({change.position, commit_us, 0});
  undelivered_.back().last = change.position;
  ++undelivered_.back().changes;
}

void Reporter::tick() {
  time_deliveries();
  const Instant now = environment_.clock.now();
  if (now - published_at_ >= publish_interval) publish(now);
}

void Reporter::time_deliveries() {
  const auto is_delivered = [&] {
    return !undelivered_.empty() && undelivered_.front().last <= checkpointer_.delivered();
  };
  if (!is_delivered()) return;
  const WallTime now = environment_.clock.wall_time();
  Latencies& latencies = environment_.counters.latencies;
  for (; is_delivered(); undelivered_.pop_front()) {
    const Group& group = undelivered_.front();
    const std::chrono::duration<double> took = now - wall_time_of(group.commit_us);
    const double seconds = std::max(took.count(), 0.0);  // The server's clock may be ahead.
    const auto& bounds = Latencies::bounds_s;
    const auto* bound = std::lower_bound(bounds.begin(), bounds.end(), seconds);
    latencies.counts.at(static_cast<size_t>(bound - bounds.begin())) += group.changes;
    latencies.sum_s += seconds * static_cast<double>(group.changes);
  }
}

void Reporter::publish(Instant now) {
  published_at_ = now;
  environment_.board.update(now, [&](Status& status) {
    status.idle = caught_up_ && undelivered_.empty();
    // Sessions that fail at the same change again and again must not look like a stream.
    if (status.phase != Phase::retrying || status.idle || now - began_at_ >= recovered_after ||
        (status.delivered != Position() && checkpointer_.delivered() > status.delivered)) {
      status.phase = Phase::streaming;
    }
    status.counters = environment_.counters;
    status.delivered = std::max(status.delivered, checkpointer_.delivered());
    if (status.idle) {
      status.complete_until = environment_.clock.wall_time();
    } else if (!undelivered_.empty()) {
      status.complete_until = wall_time_of(undelivered_.front().commit_us);
    } else if (newest_commit_us_ != 0 && status.complete_until < wall_time_of(newest_commit_us_)) {
      status.complete_until = wall_time_of(newest_commit_us_);
    }
    status.awaiting_server_since = caught_up_ ? std::nullopt : std::optional(batch_at_);
    status.awaiting_kafka_since = session_.outbox.awaiting_since();
    status.copy = copier_ ? copier_->progress() : std::nullopt;
    status.unfinished_copies = session_.journal.unfinished_copies();
  });
}

}  // namespace pgsluice
