// pgsluice drop
#include <iostream>

#include "base/log.h"
#include "base/text.h"
#include "checkpoint/redis_admin.h"
#include "checkpoint/redis_store.h"
#include "cli/commands.h"
#include "cli/stored_state.h"
#include "model/topic_name.h"
#include "sink/kafka_admin.h"
#include "source/inspect/rehearsal.h"

namespace pgsluice {
namespace {

struct Removal {
  std::string what;
  std::function<void()> remove;
};

StoredState stored_state_of(const Config& config) {
  try {
    return read_stored_state(config);
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("nothing was dropped: {}", error.what()),
                fmt::format("To free the WAL now, run SELECT pg_drop_replication_slot('{}'); and "
                            "drop the rest later.",
                            config.slot.name));
  }
}

// A mistake in the configuration must not end somebody else's stream.
void require_ours(const StoredState& stored, Inspector& inspector, bool has_slot) {
  const std::optional<Checkpoint> checkpoint = stored.checkpoint();
  const Server server = inspector.identify();
  if (checkpoint ? checkpoint->head.source == server.source : !has_slot) return;
  throw Error(
      ErrorKind::configuration,
      checkpoint
          ? "the checkpoint belongs to another PostgreSQL cluster, whose shipper may need it"
          : fmt::format(
                R"(the slot "{}" has no checkpoint here, so it may belong to another reader)",
                server.source.slot),
      "Check [db], slot.name and kafka.topic_prefix. If they are right, add --force.");
}

void ask_first() {
  fmt::print("Remove them? [y/N] ");
  std::fflush(stdout);
  std::string answer;
  std::getline(std::cin, answer);
  answer = lower_case(trim(answer));
  if (answer == "y" || answer == "yes") return;
  if (std::cin.eof()) fmt::print("\n");
  std::fflush(stdout);
  throw Error(ErrorKind::permanent, "nothing was dropped", "Answer y, or add --yes.");
}

void run_drop(const Invocation& invocation) {
  const Config config = invocation.config();
  Inspector inspector(config);
  const std::optional<Slot> slot = inspector.slot();
  const std::string slot_text = fmt::format(R"(the slot "{}")", config.slot.name);
  if (slot && slot->active) {
    throw Error(ErrorKind::permanent, slot_text + " is in use",
                "Stop the shipper that reads it, and its standbys, first.");
  }
  const StoredState stored = stored_state_of(config);
  if (!invocation.has("--force")) require_ours(stored, inspector, slot.has_value());

  // The slot goes first: the server refuses if it has gained a reader, and then nothing is lost.
  std::vector<Removal> removals;
  if (slot) removals.push_back({slot_text, [&] { inspector.drop_slot(); }});
  Publication& publication = inspector.publication();
  if (publication.owner() == Publication::Owner::ours)
    removals.push_back(
        {"the publication " + in_quotes(publication.name(), '"'), [&] { publication.drop(); }});
  if (!stored.in_redis.empty())
    removals.push_back(
        {"the checkpoint in Redis, " + redis_key(config), [&] { erase_redis_checkpoint(config); }});
  const std::string topic = checkpoint_topic(config.kafka.topic_prefix, config.slot.name);
  if (stored.in_topic)
    removals.push_back(
        {"the checkpoint's topic, " + topic, [&] { delete_kafka_topic(config.kafka, topic); }});
  if (removals.empty()) return fmt::print("There is nothing to drop.\n");

  fmt::print("This removes:\n");
  for (const Removal& removal : removals) fmt::print("  {}\n", on_one_line(removal.what));
  fmt::print("Changes that have not been delivered are lost. The topics with rows stay.\n");
  if (!invocation.has("--yes")) ask_first();
  for (const Removal& removal : removals) {
    std::fflush(stdout);
    removal.remove();
    fmt::print("Removed {}.\n", on_one_line(removal.what));
  }
  clean_up_after_rehearsals(config, inspector.sql());
}

}  // namespace

Command drop_command() {
  return {"drop",
          "Remove the slot, the checkpoint and the shipper's own publication",
          {{"--yes", "", "Do not ask"},
           {"--force", "", "Go on although the slot and the checkpoint may not belong together"}},
          run_drop};
}

}  // namespace pgsluice
