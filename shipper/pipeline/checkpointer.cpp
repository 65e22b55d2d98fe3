#include "pipeline/checkpointer.h"

#include <algorithm>

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

// These bound how much a crash leaves to read back: from the store's copy, or else the topic's.
constexpr Milliseconds store_interval = 100ms;
constexpr uint64_t store_interval_records = 50'000;
constexpr Milliseconds topic_interval = 1s;
constexpr uint64_t topic_interval_records = 250'000;

constexpr Milliseconds idle_interval = 5s;
constexpr Milliseconds syncstatus_idle_interval = 50ms;
constexpr Milliseconds ownership_interval = 1s;
constexpr Milliseconds refresh_interval = 30s;

// A commit stops the stream for its round trips. Under a backlog they take at most a twentieth.
constexpr Milliseconds idle_commit_interval = 4ms;
constexpr Milliseconds min_commit_interval = 200ms;
constexpr Milliseconds max_commit_interval = 2s;
constexpr int commit_share = 20;
// A transaction that begins before the last one's markers are written is refused, and librdkafka
// then waits 20 ms before it tries again.
constexpr Milliseconds marker_time = 3ms;

// Whether a change lies between the two, and not only WAL of no interest.
bool changes_between(const Mark& a, const Mark& b) {
  return a.witness != b.witness || a.position.lsn != b.position.lsn ||
         a.position.index != b.position.index;
}

}  // namespace

Checkpointer::Checkpointer(Session& session, const Mark& start)
    : session_(session),
      clock_(session.environment.clock),
      transactional_(session.sink->transactional()),
      refreshed_at_(clock_.now()),
      commit_interval_(min_commit_interval),
      idle_interval_(session.environment.config.syncstatus ? syncstatus_idle_interval
                                                           : idle_interval) {
  session.place_head(start);
  session.journal.head().stuck.reset();
  session.outbox.start_at(start);
  write_and_wait();
}

void Checkpointer::add_topic(Topic& topic) {
  const Offsets& stored = session_.journal.checkpoint().read_from;
  const auto known = stored.find(topic.name);
  if (known != stored.end() && !known->second.empty()) {
    topic.read_from = known->second;
    topic.read_from.resize(static_cast<size_t>(topic.partitions));
    return;
  }
  topic.read_from = session_.cluster->end_offsets({{topic.name, topic.partitions}}).at(topic.name);
  session_.journal.set_read_from(topic.name, topic.read_from);
  write_and_wait();
}

// Kafka holds records that the checkpoint does not cover, and that read-back must find again.
bool Checkpointer::must_keep_offsets(const Mark& mark) const {
  return session_.read_back.last() > mark.position ||
         (session_.journal.has_open_chunk() && (!transactional_ || !session_.read_back.empty()));
}

Checkpointer::Written Checkpointer::update_head() {
  Journal& journal = session_.journal;
  const Mark& mark = transactional_ ? session_.outbox.reached() : session_.outbox.ledger().safe();
  if (!must_keep_offsets(mark)) {
    session_.read_back.clear();
    for (Topic& topic : session_.topics.all()) {
      if (std::exchange(topic.read_from_moved, false)) {
        journal.set_read_from(topic.name, topic.read_from);
      }
    }
  }
  CheckpointHead& head = journal.head();
  head.mark = mark;
  head.read_back = !transactional_ || must_keep_offsets(mark);
  if (head.skip <= mark.position) head.skip.reset();
  return {mark, clock_.now(), session_.environment.counters.records};
}

void Checkpointer::write() {
  store_ = topic_ = update_head();
  topic_awaits_ = session_.journal.write();
  committed_ = topic_.mark;
}

void Checkpointer::write_and_wait() {
  write();
  session_.outbox.drain();
}

void Checkpointer::write_ahead() {
  if (!transactional_) write_and_wait();
}

void Checkpointer::await_receipts() {
  if (!transactional_) session_.outbox.drain();
}

void Checkpointer::catch_up() {
  await_receipts();
  write_and_wait();
}

bool Checkpointer::is_due(const Written& last, Milliseconds interval, uint64_t records) const {
  return clock_.now() - last.at >= interval ||
         session_.environment.counters.records - last.records >= records;
}

void Checkpointer::check_ownership() {
  if (transactional_ || clock_.now() - store_.at < ownership_interval) return;
  store_ = update_head();
  session_.journal.write_store();
}

void Checkpointer::tick(bool idle) {
  urgent_ |= session_.source->take_confirmation_request();
  session_.outbox.collect(0ms);
  if (clock_.now() - refreshed_at_ >= refresh_interval) refresh_topics();
  if (transactional_) {
    tick_with_transactions(idle);
  } else {
    tick_with_store();
  }
  if (topic_awaits_ && session_.outbox.ledger().has_passed(*topic_awaits_)) {
    topic_awaits_.reset();
    durable_lsn_ = topic_.mark.position.commit_lsn;
  }
  if (may_confirm_) {
    session_.source->confirm(durable_lsn_, urgent_ || session_.environment.config.syncstatus);
  }
  if (!topic_awaits_ && topic_.mark == session_.outbox.reached()) urgent_ = false;
}

void Checkpointer::tick_with_store() {
  const Mark& safe = session_.outbox.ledger().safe();
  if (!topic_awaits_ && safe != topic_.mark) {
    const bool busy = changes_between(topic_.mark, safe);
    if (urgent_ || (busy && session_.environment.config.syncstatus) ||
        is_due(topic_, busy ? topic_interval : idle_interval_, topic_interval_records)) {
      return write();
    }
  }
  if (changes_between(store_.mark, safe) &&
      is_due(store_, store_interval, store_interval_records)) {
    store_ = update_head();
    session_.journal.write_store();
  }
}

void Checkpointer::tick_with_transactions(bool idle) {
  const Mark& reached = session_.outbox.reached();
  const bool uncommitted = session_.outbox.has_uncommitted();
  if (reached == topic_.mark && !uncommitted) return;
  const bool busy = uncommitted || (session_.environment.config.syncstatus &&
                                    changes_between(topic_.mark, reached));
  const Milliseconds busy_interval = idle ? idle_commit_interval : commit_interval_;
  if (!urgent_ && clock_.now() - topic_.at < (busy ? busy_interval : idle_interval_)) return;
  write();
  const auto took = std::chrono::duration_cast<Milliseconds>(clock_.now() - topic_.at);
  commit_interval_ = std::clamp(took * commit_share, min_commit_interval, max_commit_interval);
  if (busy) clock_.sleep(marker_time);
}

void Checkpointer::refresh_topics() {
  // Kafka can be slow to answer, and an open transaction would time out meanwhile.
  if (session_.outbox.has_uncommitted()) write();
  session_.outbox.drain();
  session_.topics.refresh();
  refreshed_at_ = clock_.now();
  if (transactional_ || must_keep_offsets(session_.outbox.reached())) return;

  // All that was sent is safe, so read-back can skip whatever other producers have written.
  PartitionCounts named;
  for (const Topic& topic : session_.topics.all()) {
    if (!topic.read_from.empty()) named.emplace(topic.name, topic.partitions);
  }
  Offsets ends = session_.cluster->end_offsets(named);
  for (const auto& [name, offsets] : session_.journal.checkpoint().read_from) {
    session_.journal.set_read_from(name, ends[name]);
  }
  for (Topic& topic : session_.topics.all()) topic.read_from = ends[topic.name];
}

Milliseconds Checkpointer::patience() const {
  if (session_.outbox.has_uncommitted() || urgent_) return 1ms;
  return session_.environment.config.syncstatus || store_.mark != session_.outbox.reached() ? 20ms
                                                                                            : 100ms;
}

bool Checkpointer::close(Milliseconds limit) {
  if (!session_.outbox.drain_within(limit)) return false;
  store_ = topic_ = update_head();
  session_.journal.head().read_back = must_keep_offsets(topic_.mark);
  session_.journal.write();
  if (!session_.outbox.drain_within(limit)) return false;
  durable_lsn_ = topic_.mark.position.commit_lsn;
  return true;
}

void Checkpointer::confirm_at_once() {
  if (may_confirm_) session_.source->confirm(durable_lsn_, true);
}

}  // namespace pgsluice
