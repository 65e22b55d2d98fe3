#include "pipeline/session.h"

#include "base/log.h"
#include "model/topic_name.h"
#include "pipeline/continuity.h"

namespace pgsluice {

using namespace std::chrono_literals;

Session::Session(const Environment& given, IfSlotIsActive if_active)
    : environment(given),
      source(given.connector.source()),
      cluster(given.connector.cluster()),
      store(given.connector.store()),
      server(identify_when_free(if_active)),
      sink(given.connector.sink(server.source)),
      topics(given.config.kafka, *cluster, *sink, given.counters, [this] { outbox.drain(); }),
      outbox(*sink, given.clock, static_cast<size_t>(given.config.kafka.window_mb) << 20U,
             [this] {
               source->check();
               while_waiting();
             }),
      journal(checkpoint_topic(given.config.kafka.topic_prefix, given.config.slot.name),
              store.get(), *cluster, *sink, topics, outbox, given.clock) {}

Server Session::identify_when_free(IfSlotIsActive if_active) {
  constexpr Milliseconds interval = 250ms;
  // The server takes a moment to notice that a reader has gone.
  constexpr Milliseconds grace = 2s;
  const std::string& name = environment.config.slot.name;
  for (Milliseconds waited{}; source->slot().value_or(Slot()).active; waited += interval) {
    if (waited == grace && if_active == IfSlotIsActive::refuse) {
      throw Error(ErrorKind::permanent, fmt::format(R"(the slot "{}" is in use)", name),
                  "Stop the program that reads it first.");
    }
    if (waited == grace) log::info(R"(the slot "{}" is in use; waiting as a standby)", name);
    environment.board.update(environment.clock.now(), [&](Status& status) {
      if (waited >= grace) status.phase = Phase::standby;
    });
    environment.clock.sleep(interval);
  }
  return source->identify();
}

void Session::create_slot_if_new() {
  if (source->slot()) return;
  source->reserve_slot_name();
  if (source->slot()) return;
  if (journal.load() && journal.head().mark) check_slot(journal.head(), server, std::nullopt);
  create_slot();
}

void Session::create_slot() {
  // Without this, a crash just after the slot is made would leave one that looks like another's.
  place_head(std::nullopt);
  journal.write_and_wait();
  source->create_slot();
}

Session::Taken Session::take() {
  Taken taken{source->slot()};
  if (taken.slot && !taken.slot->invalidated) {
    source->start();
    // Another reader may have moved it, and the checkpoint, until now.
    taken.slot = source->slot();
    server.wal_end = std::max(server.wal_end, source->wal_end());
  }
  taken.has_checkpoint = journal.load();
  return taken;
}

Mark Session::resume(const Taken& taken) {
  if (!taken.has_checkpoint) {
    throw no_checkpoint_error(server, taken.slot.value_or(Slot()),
                              environment.config.kafka.topic_prefix);
  }
  const CheckpointHead& head = journal.head();
  check_slot(head, server, taken.slot);
  if (head.mark && head.read_back) {
    const Offsets corrected = read_back.load(journal.checkpoint().read_from, head.source,
                                             head.mark->position, *cluster, environment.clock);
    for (const auto& [topic, offsets] : corrected) journal.set_read_from(topic, offsets);
  }
  return resume_mark(head, server, taken.slot.value_or(Slot()), read_back.last());
}

void Session::place_head(const std::optional<Mark>& mark) {
  CheckpointHead& head = journal.head();
  head.source = server.source;
  head.timeline = server.timeline;
  head.from_standby = server.standby;
  head.mark = mark;
}

}  // namespace pgsluice
