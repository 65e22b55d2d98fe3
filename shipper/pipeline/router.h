// Chooses topics and partitions, and remembers where each table's rows have gone.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/verdict.h"
#include "pipeline/session.h"

namespace pgsluice {

class Router {
 public:
  explicit Router(Session& session);

  Topic& default_topic_of(const Table& table);
  Topic& chosen_topic(const Table& table, std::string_view name);
  std::vector<Topic*> topics_used_by(const Table& table);

  // `chosen` may be Destination::any_partition.
  int32_t partition_of(Topic& topic, int32_t chosen, const Change& change,
                       const std::optional<std::string_view>& key);

 private:
  void remember(const Table& table, const Topic& topic);

  Session& session_;
  const KafkaConfig& config_;
  std::map<std::string, TableName> default_topic_owners_;
};

}  // namespace pgsluice
