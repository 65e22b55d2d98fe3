#include "pipeline/router.h"

#include <fmt/core.h>

#include <unordered_set>

#include "model/topic_name.h"

namespace pgsluice {
namespace {

struct Routes {
  std::string qualified_name;
  Topic* default_topic = nullptr;
  std::unordered_set<const Topic*> remembered;
};

Routes& routes_of(const Table& table) {
  return table.derived<Routes>([&] { return Routes{table.name.qualified(), nullptr, {}}; });
}

}  // namespace

Router::Router(Session& session)
    : session_(session),
      config_(session.environment.config.kafka),
      routes_(session.environment.config.events.routes) {
  for (const auto& [table, memory] : session.journal.checkpoint().tables) {
    const std::string topic = default_topic(config_.topic_prefix, table);
    if (memory.topics.contains(routes_.apply(topic))) default_topic_owners_.emplace(topic, table);
  }
}

Topic& Router::routed_topic(std::string_view name) {
  if (const auto known = routed_.find(name); known != routed_.end()) return *known->second;
  const std::string routed = routes_.apply(std::string(name));
  if (!is_topic_name(routed)) {
    throw Error(ErrorKind::configuration,
                fmt::format(R"(the topic {} is routed to "{}")", name, routed),
                fmt::format("Correct events.routes. {}", topic_name_rule));
  }
  return *routed_.emplace(name, &session_.topics.open(routed)).first->second;
}

Topic& Router::default_topic_of(const Table& table) {
  Routes& routes = routes_of(table);
  if (routes.default_topic != nullptr) [[likely]]
    return *routes.default_topic;
  const std::string name = default_topic(config_.topic_prefix, table.name);
  const TableName& owner = default_topic_owners_.try_emplace(name, table.name).first->second;
  if (owner != table.name) {
    throw Error(ErrorKind::configuration,
                fmt::format(R"(its topic {} is already that of the table "{}"."{}")", name,
                            owner.schema, owner.name),
                "Characters that Kafka forbids become underscores, so the two tables collide. "
                "Exclude one, or give each its own topic in a script.");
  }
  routes.default_topic = &chosen_topic(table, routed_topic(name).name);
  return *routes.default_topic;
}

Topic& Router::chosen_topic(const Table& table, std::string_view name) {
  Topic& topic = session_.topics.open(name);
  if (routes_of(table).remembered.insert(&topic).second) remember(table, topic);
  return topic;
}

void Router::remember(const Table& table, const Topic& topic) {
  TableMemory memory = session_.journal.memory_of(table.name);
  if (memory.topics.insert(topic.name).second) session_.journal.remember(table.name, memory);
}

std::vector<Topic*> Router::topics_used_by(const Table& table) {
  std::vector<Topic*> topics;
  for (const std::string& name : session_.journal.memory_of(table.name).topics) {
    topics.push_back(&session_.topics.open(name));
  }
  return topics;
}

int32_t Router::partition_of(Topic& topic, int32_t chosen, const Change& change,
                             const std::optional<std::string_view>& key) {
  if (chosen >= topic.partitions) [[unlikely]] {
    session_.topics.refresh(topic);
    if (chosen >= topic.partitions) {
      throw Error(ErrorKind::undeliverable,
                  fmt::format("the script chose partition {} of the topic {}, which does not "
                              "exist: the topic has {} partition(s)",
                              chosen, topic.name, topic.partitions),
                  "Partitions count from 0. Use Partitions(topic) in the script, or add some.");
    }
  }
  if (chosen != Destination::any_partition) return chosen;

  const auto count = static_cast<uint32_t>(topic.partitions);
  if (const Row* row = change.row()) {
    if (config_.partitioner == Partitioner::pg_hash_bytes && row->hash) {
      return static_cast<int32_t>(*row->hash % count);
    }
    if (config_.partitioner == Partitioner::pg_partition && row->partition_hash) {
      return static_cast<int32_t>(*row->partition_hash % count);
    }
  }
  if (key && config_.partitioner != Partitioner::murmur2) [[unlikely]] {
    // Placing it by its key would part it from the other changes of its row.
    throw Error(ErrorKind::undeliverable,
                fmt::format("kafka.partitioner needs a partition hint, and the row has none: {}",
                            change.table->hint_problem.empty() ? "the plugin sent none"
                                                               : change.table->hint_problem),
                "The hashed columns must be hashable and in the replica identity. Check "
                "hash-columns and hints in [slot.options], or use the partitioner murmur2.");
  }
  return partition_by_key(topic, *change.table, key);
}

int32_t Router::partition_by_key(const Topic& topic, const Table& table,
                                 const std::optional<std::string_view>& key) const {
  return session_.sink->partition_for(key ? *key : routes_of(table).qualified_name,
                                      topic.partitions);
}

}  // namespace pgsluice
