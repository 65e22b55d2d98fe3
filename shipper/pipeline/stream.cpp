#include "pipeline/stream.h"

#include "base/log.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

// A slow script must not keep one batch from checkpoints for long.
constexpr uint32_t changes_per_clock_reading = 16;
constexpr Milliseconds max_time_between_ticks = 50ms;
constexpr Milliseconds failure_drain_limit = 2s;

std::string describe(const Change& change) {
  return fmt::format("table {} at position {}", change.table->name.qualified(),
                     format_position(change.position));
}

}  // namespace

Stream::Stream(Session& session, Script* script, const Slot& slot, const Mark& start)
    : session_(session),
      counters_(session.environment.counters),
      slot_(slot),
      mark_(start),
      replay_(start, slot),
      checkpointer_(session, start),
      composer_(session, script) {}

void Stream::run(const Stop& stop) {
  log::info(R"(streaming from {} on the slot "{}", with {})", format_position(mark_.position),
            session_.server.source.slot,
            session_.store ? "the checkpoint in Redis" : "Kafka transactions");
  try {
    while (!stop.requested) step();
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
    checkpointer_.tick(caught_up_);
    // With nothing more to come, a fuller batch is not worth waiting for.
    const bool awaiting = !outbox.ledger().empty() && !outbox.stalled();
    if (awaiting && caught_up_ && !outbox.has_uncommitted()) return outbox.collect(1ms);
    batch = session_.source->read(std::min(checkpointer_.patience(), awaiting ? 5ms : 100ms));
    if (batch == nullptr) return;
  }
  handle(*batch);
}

void Stream::handle(const Batch& batch) {
  Clock& clock = session_.environment.clock;
  Instant ticked_at = clock.now();
  caught_up_ = batch.caught_up;
  counters_.filtered += batch.filtered_changes;
  composer_.set_time(clock.wall_time());
  if (!batch.transactions.empty()) checkpointer_.check_ownership();

  for (const Transaction& transaction : batch.transactions) {
    require_same_history(replay_.accepts(transaction.commit));
    if (transaction.commit.lsn > mark_.witness.lsn) mark_.witness = transaction.commit;
    advance_to(Position::progress(transaction.commit.lsn));
    for (const Change& change : transaction.changes) {
      handle(change);
      if (++changes_since_tick_ % changes_per_clock_reading != 0) continue;
      if (clock.now() - ticked_at < max_time_between_ticks) continue;
      checkpointer_.check_ownership();
      checkpointer_.tick(false);
      ticked_at = clock.now();
    }
  }
  if (batch.progress) {
    require_same_history(replay_.accepts_progress(*batch.progress));
    advance_to(Position::progress(*batch.progress));
  }
  if (replay_.passed()) checkpointer_.allow_confirming();
  checkpointer_.tick(false);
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

void Stream::handle(const Change& change) {
  if (change.position <= mark_.position) {
    ++counters_.changes_before_checkpoint;
    return;
  }
  // A replay can send rows and truncates to other partitions than the first time. So no row may
  // be replayed after a later truncate, and no truncate after a later row.
  const bool is_barrier = change.op == Op::truncate && !session_.sink->transactional();
  if (is_barrier) [[unlikely]]
    session_.outbox.drain();
  CheckpointHead& head = session_.journal.head();
  if (change.position == head.skip) [[unlikely]] {
    ++counters_.skipped_by_operator;
    log::warning("skipped the change to {}, as pgsluice skip asked", describe(change));
  } else {
    try {
      deliver(change);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::transient) throw;
      head.stuck = change.position;
      if (error.kind() != ErrorKind::undeliverable) throw error.within(describe(change));
      throw Error(error.kind(), fmt::format("{}: {}", describe(change), error.what()),
                  fmt::format("{} Nothing is lost by fixing it and starting again. To give this "
                              "change up, run pgsluice skip {}",
                              error.hint(), format_position(change.position)));
    }
  }
  ++counters_.changes;
  advance_to(change.position);
  if (is_barrier) [[unlikely]]
    checkpointer_.catch_up();
}

void Stream::deliver(const Change& change) {
  if (const Drafts* description = composer_.description(change)) [[unlikely]] {
    send(*description);
    composer_.remember_description(change);
    // It goes to another topic, so only its receipt puts it before the row.
    session_.outbox.drain();
  }
  const Drafts* drafts = nullptr;
  try {
    drafts = &composer_.compose(change);
  } catch (const Error& error) {
    const std::string& topic = session_.environment.config.dead_letter.topic;
    if (error.kind() != ErrorKind::undeliverable || topic.empty()) throw;
    drafts = &composer_.dead_letter(change, error);
    // A fault that hits every row must not flood the log.
    if (std::has_single_bit(++counters_.dead_letters)) {
      log::warning("dead letter {} to {}: {}: {}", counters_.dead_letters, topic, describe(change),
                   error.what());
    }
  }
  send(*drafts);
}

void Stream::send(const Drafts& drafts) {
  for (const Drafts::Draft& draft : drafts.all()) checkpointer_.name(*draft.topic);
  session_.outbox.make_room(drafts.all().size(), drafts.bytes());
  const ReadBack& read_back = session_.read_back;
  for (const Drafts::Draft& draft : drafts.all()) {
    const Record record = drafts.record(draft);
    if (read_back.last() && read_back.holds(draft.topic->name, record, draft.identity)) {
      ++counters_.records_found_in_kafka;
    } else {
      session_.outbox.send(*draft.topic, record);
      ++counters_.records;
    }
  }
}

}  // namespace pgsluice
