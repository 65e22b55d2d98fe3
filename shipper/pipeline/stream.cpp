#include "pipeline/stream.h"

#include "base/log.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

// A slow script must not keep one batch from checkpoints for long.
constexpr uint32_t changes_per_clock_reading = 16;
constexpr Milliseconds max_time_between_ticks = 50ms;
constexpr Milliseconds min_stream_turn = 20ms;
constexpr Milliseconds failure_drain_limit = 2s;

}  // namespace

Stream::Stream(Session& session, Script* script, const Slot& slot, const Mark& start)
    : session_(session),
      script_(script),
      counters_(session.environment.counters),
      slot_(slot),
      mark_(start),
      replay_(start, slot, session.read_back.commits()),
      checkpointer_(session, start),
      courier_(session, checkpointer_, script),
      heartbeat_(session, courier_),
      reporter_(session, checkpointer_, copier_) {
  if (Tables* tables = session.source->tables()) {
    copier_.emplace(session, checkpointer_, courier_, *tables);
    refiller_.emplace(session, *tables);
  }
}

void Stream::run(Stop& stop) {
  log::info(R"(streaming from {} on the slot "{}", with {})", format_position(mark_.position),
            session_.server.source.slot,
            session_.environment.config.slot.temporary ? "nothing sent to Kafka"
            : session_.store                           ? "the checkpoint in Redis"
                                                       : "Kafka transactions");
  try {
    while (!stop.requested) {
      if (stop.reload_requested.exchange(false) && script_ != nullptr) script_->reload();
      step();
    }
  } catch (const Error&) {
    save_after_failure();
    throw;
  }
  if (!checkpointer_.close(session_.environment.config.shutdown_timeout)) {
    log::warning("Kafka did not answer in time; the next start goes on from the last checkpoint");
    return;
  }
  checkpointer_.confirm_at_once();
  session_.source->finish();
}

// This spares the next start a replay and a read-back. The slot stays where it is.
void Stream::save_after_failure() {
  try {
    checkpointer_.close(failure_drain_limit);
  } catch (const Error& error) {
    log::debug("no last checkpoint was written: {}", error.what());
  }
}

void Stream::step() {
  const Batch* batch = session_.source->read(0ms);
  if (batch == nullptr) {
    Outbox& outbox = session_.outbox;
    const bool copying = caught_up_ && copy();
    tick(caught_up_ && !copying);
    if (copying) return;
    // With nothing more to come, a fuller batch is not worth waiting for.
    const bool awaiting = !outbox.ledger().empty() && !outbox.stalled();
    if (awaiting && caught_up_ && !outbox.has_uncommitted()) return outbox.flush(1ms);
    batch = session_.source->read(std::min(
        checkpointer_.patience(), awaiting || (copier_ && copier_->is_copying()) ? 5ms : 100ms));
    if (batch == nullptr) return;
  }
  handle(*batch);
  // A stream that never pauses still leaves a copy half of the time, unless it is behind.
  if (caught_up_ && session_.environment.clock.now() >= copy_turn_at_) copy();
  if (!caught_up_ && copier_ && replay_.passed()) copier_->tend();
}

void Stream::tick(bool idle) {
  if (replay_.passed()) heartbeat_.tick();
  checkpointer_.tick(idle);
  reporter_.tick();
}

bool Stream::copy() {
  if (!copier_ || !replay_.passed()) return false;
  Clock& clock = session_.environment.clock;
  const Instant began = clock.now();
  const bool more = copier_->step();
  copy_turn_at_ = clock.now() + std::max<Instant::duration>(clock.now() - began, min_stream_turn);
  return more;
}

void Stream::handle(const Batch& batch) {
  Clock& clock = session_.environment.clock;
  Instant ticked_at = clock.now();
  caught_up_ = batch.caught_up;
  counters_.filtered += batch.filtered_changes;
  courier_.set_time(clock.wall_time());
  reporter_.note_batch(batch);
  if (refiller_) refiller_->begin(batch);
  if (!batch.transactions.empty()) checkpointer_.check_ownership();

  for (const Transaction& transaction : batch.transactions) {
    const Commit& commit = transaction.commit;
    if (commit.xid == 0) [[unlikely]] {
      // A message outside any transaction. It comes only if asked for, so it is no witness.
      require_same_history(replay_.accepts_progress(commit.lsn));
      pass_commits_before(commit.lsn - 1);
    } else {
      require_same_history(replay_.accepts(commit));
      pass_commits_before(commit.lsn);
      if (commit.lsn > mark_.witness.lsn) mark_.witness = commit;
      session_.outbox.reach(mark_);
    }
    for (const Change& change : transaction.changes) {
      count_and_handle(change);
      if (++changes_since_tick_ % changes_per_clock_reading != 0) continue;
      if (clock.now() - ticked_at < max_time_between_ticks) continue;
      checkpointer_.check_ownership();
      tick(false);
      ticked_at = clock.now();
    }
  }
  if (batch.progress) {
    require_same_history(replay_.accepts_progress(*batch.progress));
    pass_commits_before(*batch.progress);
  }
  if (replay_.passed()) checkpointer_.allow_confirming();
  tick(false);
}

void Stream::require_same_history(bool same) {
  if (same) [[likely]]
    return;
  session_.journal.head().diverged = true;
  check_slot(session_.journal.head(), session_.server, slot_);
}

void Stream::advance_to(const Position& position) {
  mark_.position = std::max(mark_.position, position);
  session_.outbox.reach(mark_);
}

void Stream::pass_commits_before(Lsn lsn) {
  if (transaction_.is_open() && transaction_.tally().commit.lsn < lsn) {
    deliver_tally(transaction_.end_position());
    transaction_.end();
  }
  advance_to(Position::progress(lsn));
}

void Stream::count_and_handle(const Change& change) {
  if (!session_.environment.config.events.transactions || change.commit->xid == 0)
    return handle(change, {});
  const uint64_t events = courier_.events_in(change);
  if (events == 0) {
    // The mark stays, so that it cannot pass a begin that is still to be sent.
    if (change.position > mark_.position) ++counters_.skipped_by_setting;
    return;
  }
  if (!transaction_.is_open()) {
    transaction_.begin(change);
    deliver_tally(transaction_.begin_position());
  }
  handle(change, transaction_.count(change, events));
}

void Stream::deliver_tally(const Position& position) {
  if (position <= mark_.position) return;
  courier_.deliver(transaction_.tally(), position);
  advance_to(position);
}

void Stream::handle(const Change& change, EventOrder order) {
  if (change.position <= mark_.position) {
    ++counters_.changes_before_checkpoint;
    return;
  }
  // A replay can send rows and truncates to other partitions than the first time. So no row may
  // be replayed after a later truncate, and no truncate after a later row.
  const bool is_barrier = change.op == Op::truncate && !session_.sink->transactional();
  if (is_barrier) [[unlikely]]
    checkpointer_.catch_up();

  if (change.position == session_.journal.head().skip) [[unlikely]] {
    ++counters_.skipped_by_operator;
    log::warning("skipped the change to {}, as pgsluice skip asked", describe(change));
  } else if (copier_ && change.op != Op::message && copier_->covers(change)) {
    ++counters_.left_to_copy;
  } else {
    deliver(change, order);
  }
  ++counters_.changes;
  advance_to(change.position);
  if (is_barrier) [[unlikely]]
    checkpointer_.catch_up();
}

void Stream::deliver(const Change& change, EventOrder order) {
  reporter_.note_change(change);
  try {
    courier_.deliver(refiller_ ? refiller_->complete(change) : change, order);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::transient) throw;
    session_.journal.head().stuck = change.position;
    if (error.kind() != ErrorKind::undeliverable) throw error.within(describe(change));
    throw Error(error.kind(), fmt::format("{}: {}", describe(change), error.what()),
                fmt::format("{} Nothing is lost by fixing it and starting again. To give this "
                            "change up, run pgsluice skip {}",
                            error.hint(), format_position(change.position)));
  }
}

}  // namespace pgsluice
