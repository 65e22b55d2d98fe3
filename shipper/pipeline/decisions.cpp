#include "pipeline/decisions.h"

#include "base/log.h"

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

}  // namespace

void adopt(const Environment& environment, bool accept_gap) {
  Session session(environment, Session::IfSlotIsActive::refuse);
  const std::string& name = session.server.source.slot;
  const Session::Taken taken = session.take();
  std::optional<Slot> slot = taken.slot;
  if (!slot && !(taken.has_checkpoint && session.journal.head().mark)) {
    throw Error(ErrorKind::configuration, fmt::format(R"(there is no slot "{}" to adopt)", name),
                "Check slot.name. For a new stream, pgsluice run creates the slot.");
  }
  if (taken.has_checkpoint || slot.value_or(Slot()).invalidated) {
    if (!taken.has_checkpoint) session.place_head(std::nullopt);
    const std::optional<Error> gap = find_gap(session, {slot, true});
    if (!gap)
      return log::info(R"(the slot "{}" has a checkpoint and no gap; nothing changed)", name);
    if (!accept_gap) throw Error(*gap);
    log::warning("accepting a gap, as --accept-gap asked: {}", gap->what());
  }

  forget_history(session.journal);
  if (!slot || slot->invalidated) {
    session.source->reserve_slot_name();
    if (slot) session.source->drop_slot();
    session.create_slot();
    slot = session.source->slot();
  }
  const Lsn start = slot.value_or(Slot()).confirmed;
  session.place_head(Mark::starting_at(start));
  session.journal.write_and_wait();
  session.source->finish();
  log::info(R"(adopted the slot "{}" at {})", name, format_lsn(start));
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
