#include "pipeline/courier.h"

#include <bit>

#include "base/log.h"

namespace pgsluice {

std::string describe(const Change& change) {
  const std::string table = change.table->name.qualified();
  if (change.copied != Copied::no)
    return fmt::format("table {} at copied row {}", table, change.copy_ordinal + 1);
  return fmt::format("table {} at position {}", table, format_position(change.position));
}

void Courier::deliver(const Change& change) {
  if (const Drafts* description = composer_.description(change)) [[unlikely]] {
    send(*description);
    composer_.remember_description(change);
    // It goes to another topic, so only its receipt puts it before the row.
    session_.outbox.drain();
  }
  const Drafts& drafts = compose(change);
  // A copy that starts again sends a truncate, which must know every topic that has its rows.
  if (change.copied != Copied::no && session_.journal.has_unwritten_topics()) [[unlikely]] {
    checkpointer_.write_ahead();
  }
  send(drafts);
}

const Drafts& Courier::compose(const Change& change) {
  try {
    return composer_.compose(change);
  } catch (const Error& error) {
    const std::string& topic = session_.environment.config.dead_letter.topic;
    if (error.kind() != ErrorKind::undeliverable || topic.empty()) throw;
    // A fault that hits every row must not flood the log.
    const uint64_t count = ++session_.environment.counters.dead_letters;
    if (std::has_single_bit(count)) {
      log::warning("dead letter {} to {}: {}: {}", count, topic, describe(change), error.what());
    }
    return composer_.dead_letter(change, error);
  }
}

void Courier::send(const Drafts& drafts) {
  for (const Drafts::Draft& draft : drafts.all()) checkpointer_.name(*draft.topic);
  session_.outbox.make_room(drafts.all().size(), drafts.bytes());
  Counters& counters = session_.environment.counters;
  for (const Drafts::Draft& draft : drafts.all()) {
    const Record record = drafts.record(draft);
    if (!session_.read_back.empty() && session_.read_back.holds(draft.topic->name, record)) {
      ++counters.records_found_in_kafka;
    } else {
      session_.outbox.send(*draft.topic, record);
      ++counters.records;
    }
  }
}

}  // namespace pgsluice
