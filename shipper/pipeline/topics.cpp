#include "pipeline/topics.h"

#include "base/log.h"
#include "model/topic_name.h"

namespace pgsluice {

Topic& Topics::open(std::string_view name, Cluster::Purpose purpose) {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return *found->second;
  if (!is_topic_name(name)) {
    // The name is not shown, since a script may have built it from a column's value.
    throw Error(ErrorKind::undeliverable,
                fmt::format("the script named a topic of {} bytes that is not a legal topic name",
                            name.size()),
                topic_name_rule);
  }
  Topic topic;
  topic.name = name;
  const PartitionCounts counts = cluster_.partition_counts({topic.name});
  topic.partitions = counts.empty() ? create(topic.name, purpose) : counts.at(topic.name);
  topic.limits = cluster_.limits(topic.name);
  topic.id = sink_.open(topic.name, topic.limits);
  Topic& kept = topics_.emplace_back(std::move(topic));
  by_name_.emplace(kept.name, &kept);
  return kept;
}

int32_t Topics::create(const std::string& name, Cluster::Purpose purpose) {
  if (purpose == Cluster::Purpose::checkpoint) return cluster_.create(name, purpose);
  if (counters_.topics_created >= static_cast<uint64_t>(config_.max_created_topics)) {
    throw Error(
        ErrorKind::configuration,
        fmt::format("the topic {} does not exist, and kafka.max_created_topics ({}) "
                    "allows this run to create no more",
                    name, config_.max_created_topics),
        "Create the topic or raise the limit, unless the script makes up topics by mistake.");
  }
  const int32_t partitions = cluster_.create(name, purpose);
  ++counters_.topics_created;
  log::info("created the topic {} with {} partition(s)", name, partitions);
  return partitions;
}

void Topics::refresh(Topic& topic) { update(topic, cluster_.partition_counts({topic.name})); }

void Topics::refresh() {
  std::vector<std::string> names;
  names.reserve(topics_.size());
  for (const Topic& topic : topics_) names.push_back(topic.name);
  const PartitionCounts counts = cluster_.partition_counts(names);
  for (Topic& topic : topics_) update(topic, counts);
}

void Topics::update(Topic& topic, const PartitionCounts& counts) {
  const auto count = counts.find(topic.name);
  if (count == counts.end() || count->second < topic.partitions) {
    throw Error(ErrorKind::transient, fmt::format("the topic {} has been deleted", topic.name));
  }
  if (count->second == topic.partitions) return;
  log::warning("the topic {} has grown from {} to {} partitions, so keys move to other partitions",
               topic.name, topic.partitions, count->second);
  // A key that moves must not overtake its last record in the old partition.
  drain_();
  topic.id = sink_.open(topic.name, topic.limits);
  topic.partitions = count->second;
  if (!topic.read_from.empty()) topic.read_from.resize(static_cast<size_t>(topic.partitions));
}

}  // namespace pgsluice
