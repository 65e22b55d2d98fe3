#include "pipeline/decisions.h"

#include "base/log.h"
#include "pipeline/handover.h"

namespace pgsluice {
namespace {

std::optional<Error> find_gap(Session& session, const Session::Taken& taken) {
  try {
    session.resume(taken);
    return std::nullopt;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::gap) throw;
    return error;
  }
}

// What Kafka holds past the old position belongs to a history that is being left behind.
void forget_history(Journal& journal) {
  const Checkpoint old = journal.checkpoint();
  journal.head() = CheckpointHead();
  journal.head().epoch = old.head.epoch;
  for (const auto& [topic, offsets] : old.read_from) journal.set_read_from(topic, {});
  for (const auto& [table, memory] : old.tables)
    journal.remember(table, {memory.topics, {}, {}, {}});
}

void accept_or_throw(const Error& gap, const Adoption& adoption) {
  if (!adoption.accept_gap) throw Error(gap);
  log::warning("accepting a gap, as --accept-gap asked: {}", gap.what());
}

Mark take_over(Session& session, const Slot& slot, const Adoption& adoption) {
  if (adoption.tables_are_copied) count_tables_as_copied(session);
  if (adoption.from) {
    if (const auto mark = find_handover(session, slot, *adoption.from)) return *mark;
    accept_or_throw(
        {ErrorKind::gap,
         fmt::format("possible gap: the slot is at {}, past the offset at {}",
                     format_lsn(slot.confirmed), format_lsn(adoption.from->lsn)),
         "Read the offset again, now that the connector has stopped. Some versions also move the "
         "slot while idle: if nothing else has read or recreated it, add --accept-gap."},
        adoption);
  }
  return Mark::starting_at(slot.confirmed);
}

}  // namespace

void adopt(const Environment& environment, const Adoption& adoption) {
  Session session(environment, Session::IfSlotIsActive::refuse);
  const std::string& name = session.server.source.slot;
  const Session::Taken taken = session.take();
  const std::optional<Slot>& slot = taken.slot;
  if (!slot && !(taken.has_checkpoint && session.journal.head().mark)) {
    throw Error(ErrorKind::configuration, fmt::format(R"(there is no slot "{}" to adopt)", name),
                "Check slot.name. For a new stream, pgsluice run creates the slot.");
  }
  if (taken.has_checkpoint || slot.value_or(Slot()).invalidated) {
    if (!taken.has_checkpoint) session.place_head(std::nullopt);
    const std::optional<Error> gap = find_gap(session, {slot, true});
    if (!gap)
      return log::info(R"(the slot "{}" has a checkpoint and no gap; nothing changed)", name);
    accept_or_throw(*gap, adoption);
  }

  forget_history(session.journal);
  Mark start;
  if (slot && !slot->invalidated) {
    start = take_over(session, *slot, adoption);
  } else {
    session.source->reserve_slot_name();
    if (slot) session.source->drop_slot();
    session.create_slot();
    start = Mark::starting_at(session.source->slot().value_or(Slot()).confirmed);
  }
  session.place_head(start);
  session.journal.write_and_wait();
  session.source->finish();
  log::info(R"(adopted the slot "{}" at {})", name, format_position(start.position));
}

void skip(const Environment& environment, const Position& position) {
  Session session(environment, Session::IfSlotIsActive::refuse);
  session.resume(session.take());
  CheckpointHead& head = session.journal.head();
  if (head.stuck != position) {
    throw Error(ErrorKind::configuration,
                fmt::format("{} is not where the stream stopped", format_position(position)),
                head.stuck ? fmt::format("It stopped at {}.", format_position(*head.stuck))
                           : "No change is stuck. Only the one that stopped the last run can be "
                             "skipped.");
  }
  head.skip = position;
  session.journal.write_and_wait();
  session.source->finish();
  log::warning("the change at {} will be skipped and never delivered", format_position(position));
}

}  // namespace pgsluice
