#include "pipeline/courier.h"

#include <bit>
#include <utility>

#include "base/log.h"

namespace pgsluice {

std::string describe(const Change& change) {
  const std::string subject =
      change.op == Op::message ? "the logical message" : "table " + change.table->name.qualified();
  if (change.copied != Copied::no)
    return fmt::format("{} at copied row {}", subject, change.copy_ordinal + 1);
  return fmt::format("{} at position {}", subject, format_position(change.position));
}

Courier::Courier(Session& session, Checkpointer& checkpointer, Script* script)
    : session_(session),
      checkpointer_(checkpointer),
      counters_(session.environment.counters),
      encoder_(session.environment.connector.encoder(session.server, session.source->query())),
      column_rules_(session.environment.config, session.source->query()),
      drafts_(session.server.source),
      composer_(session, *encoder_, drafts_, script),
      notices_(session, *encoder_, drafts_, composer_.router()) {}

void Courier::deliver(const Change& unmasked, EventOrder order) {
  const Change& change = column_rules_.apply(unmasked);
  drafts_.clear();
  if (notices_.add_description(change)) [[unlikely]] {
    send();
    notices_.remember_description(change);
    // It goes to another topic, so only its receipt puts it before the row.
    session_.outbox.drain();
  }
  compose(change, order);
  send();
  count(change);
}

void Courier::deliver(const TransactionTally& tally, const Position& position) {
  drafts_.clear();
  notices_.add_transaction(tally, position);
  send();
}

void Courier::deliver_heartbeat() {
  drafts_.clear();
  notices_.add_heartbeat();
  send();
}

uint64_t Courier::events_in(const Change& change) {
  try {
    return composer_.events_in(column_rules_.apply(change));
  } catch (const Error& error) {
    throw error.within(describe(change));
  }
}

void Courier::compose(const Change& change, EventOrder order) {
  try {
    drafts_.clear();
    composer_.compose(change, order);
  } catch (const Error& error) {
    const std::string& topic = session_.environment.config.dead_letter.topic;
    if (error.kind() != ErrorKind::undeliverable || topic.empty()) throw;
    // A fault that hits every row must not flood the log.
    const uint64_t count = ++counters_.dead_letters;
    if (std::has_single_bit(count)) {
      log::warning("dead letter {} to {}: {}: {}", count, topic, describe(change), error.what());
    }
    notices_.add_dead_letter(change, error);
  }
}

void Courier::count(const Change& change) {
  Counters::ByOperation& counts = *change.table->derived<Counters::ByOperation*>([&] {
    auto& by_table = counters_.by_table;
    const std::string name = change.table->name.qualified();
    const bool named = change.op != Op::message &&
                       (by_table.contains(name) || by_table.size() < Counters::max_named_tables);
    return &by_table[named ? name : ""];
  });
  const bool copied = change.copied != Copied::no && change.op == Op::insert;
  ++counts[copied ? Counters::copied_index : std::to_underlying(change.op)];
}

void Courier::send() {
  for (const Drafts::Draft& draft : drafts_.all()) checkpointer_.name(*draft.topic);
  // After a crash, a truncate must still know every topic that has the table's rows.
  if (session_.journal.has_unwritten_topics()) [[unlikely]]
    checkpointer_.write_ahead();
  session_.outbox.make_room(drafts_.all().size(), drafts_.bytes());
  for (const Drafts::Draft& draft : drafts_.all()) {
    const Record record = drafts_.record(draft);
    if (!session_.read_back.empty() &&
        session_.read_back.holds(draft.topic->name, record, draft.placed_by_key)) {
      ++counters_.records_found_in_kafka;
    } else {
      session_.outbox.send(*draft.topic, record);
      ++counters_.records;
    }
  }
}

}  // namespace pgsluice
