// The topics that one session writes to, opened, and created if need be, on first use.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "config/config.h"
#include "model/counters.h"
#include "sink/cluster.h"
#include "sink/sink.h"

namespace pgsluice {

struct Topic {
  std::string name;
  TopicId id = 0;
  TopicLimits limits;
  int32_t partitions = 0;
  // For each partition, an offset before every record past the ledger's safe mark. Empty until
  // the checkpoint names the topic.
  std::vector<int64_t> read_from;
  bool read_from_moved = false;
};

class Topics {
 public:
  // `drain` waits for all receipts.
  Topics(const KafkaConfig& config, Cluster& cluster, Sink& sink, Counters& counters,
         std::function<void()> drain)
      : config_(config),
        cluster_(cluster),
        sink_(sink),
        counters_(counters),
        drain_(std::move(drain)) {}

  // The reference lasts as long as this object.
  Topic& open(std::string_view name, Cluster::Purpose purpose = Cluster::Purpose::data);
  // Learns of partitions added to one topic, or to all.
  void refresh(Topic& topic);
  void refresh();

  std::deque<Topic>& all() { return topics_; }

 private:
  int32_t create(const std::string& name, Cluster::Purpose purpose);
  void update(Topic& topic, const PartitionCounts& counts);

  const KafkaConfig& config_;
  Cluster& cluster_;
  Sink& sink_;
  Counters& counters_;
  std::function<void()> drain_;
  std::deque<Topic> topics_;
  std::unordered_map<std::string_view, Topic*> by_name_;
};

}  // namespace pgsluice
