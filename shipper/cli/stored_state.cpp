#include "cli/stored_state.h"

#include <fmt/core.h>

#include "checkpoint/redis_admin.h"
#include "model/topic_name.h"
#include "pipeline/continuity.h"
#include "pipeline/journal.h"
#include "sink/kafka.h"

namespace pgsluice {

std::optional<Checkpoint> StoredState::checkpoint() const {
  std::optional<Checkpoint> first = decode(in_topic.value_or(Entries()));
  std::optional<Checkpoint> second = decode(in_redis);
  return !first || (second && supersedes(second->head, first->head)) ? second : first;
}

StoredState read_stored_state(const Config& config) {
  StoredState state;
  const std::unique_ptr<Cluster> cluster = open_kafka_cluster(config.kafka);
  const std::string topic = checkpoint_topic(config.kafka.topic_prefix, config.slot.name);
  if (!cluster->partition_counts({topic}).empty()) {
    bool whole = false;
    state.in_topic = read_checkpoint_topic(*cluster, topic, Cluster::OpenTransaction::stop, whole);
  }
  if (config.redis.enabled) state.in_redis = read_redis_checkpoint(config);
  return state;
}

std::optional<Error> find_obstacle(const Config& config,
                                   const std::optional<Checkpoint>& checkpoint,
                                   const Server& server, const std::optional<Slot>& slot) {
  if (!slot && !(checkpoint && checkpoint->head.mark)) return std::nullopt;
  if (!checkpoint)
    return no_checkpoint_error(server, slot.value_or(Slot()), config.kafka.topic_prefix);
  const CheckpointHead& head = checkpoint->head;
  try {
    check_slot(head, server, slot);
    resume_mark(head, server, slot.value_or(Slot()), std::nullopt);
  } catch (const Error& error) {
    return error;
  }
  if (!head.stuck || head.stuck == head.skip) return std::nullopt;
  const std::string position = format_position(*head.stuck);
  return Error(
      ErrorKind::undeliverable,
      fmt::format("the last run stopped at the change at {}, which it could not deliver", position),
      "Its log has the cause. Fix that and start again, or give the change up with pgsluice skip " +
          position);
}

}  // namespace pgsluice
