// Chooses topics and partitions, and remembers where each table's rows have gone.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/verdict.h"
#include "pipeline/session.h"
#include "transform/topic_routes.h"

namespace pgsluice {

class Router {
 public:
  explicit Router(Session& session);

  // After events.routes.
  Topic& routed_topic(std::string_view name);
  Topic& default_topic_of(const Table& table);
  Topic& chosen_topic(const Table& table, std::string_view name);
  std::vector<Topic*> topics_used_by(const Table& table);

  // `chosen` may be Destination::any_partition.
  int32_t partition_of(Topic& topic, int32_t chosen, const Change& change,
                       const std::optional<std::string_view>& key);

  // Records without a key stay in order by sharing their table's partition.
  int32_t partition_by_key(const Topic& topic, const Table& table,
                           const std::optional<std::string_view>& key) const;

 private:
  void remember(const Table& table, const Topic& topic);

  Session& session_;
  const KafkaConfig& config_;
  TopicRoutes routes_;
  std::map<std::string, Topic*, std::less<>> routed_;
  std::map<std::string, TableName> default_topic_owners_;
};

}  // namespace pgsluice
