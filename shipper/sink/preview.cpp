#include "sink/preview.h"

#include <utility>

#include "model/topic_name.h"
#include "sink/kafka.h"

namespace pgsluice {
namespace {

class PreviewCluster final : public Cluster {
 public:
  explicit PreviewCluster(int32_t partitions) : partitions_(partitions) {}

  PartitionCounts partition_counts(const std::vector<std::string>& topics) override {
    PartitionCounts counts;
    for (const std::string& topic : topics) counts[topic] = partitions_;
    return counts;
  }

  TopicLimits limits(const std::string& /*topic*/) override { return {INT32_MAX, false}; }
  int32_t create(const std::string& /*topic*/, Purpose /*purpose*/) override { return partitions_; }

  Offsets end_offsets(const PartitionCounts& topics) override {
    Offsets ends;
    for (const auto& [topic, count] : topics) ends[topic].resize(static_cast<size_t>(count));
    return ends;
  }

  bool read(const Offsets& /*from*/, const Offsets& /*to*/, OpenTransaction /*open*/,
            const Visitor& /*visit*/) override {
    return true;
  }

 private:
  int32_t partitions_;
};

class PreviewSink final : public Sink {
 public:
  explicit PreviewSink(ShowRecord show) : show_(std::move(show)) {}

  bool transactional() const override { return true; }
  void fence() override {}

  TopicId open(const std::string& topic, const TopicLimits& /*limits*/) override {
    topics_.push_back(topic);
    return topics_.size() - 1;
  }

  int32_t partition_for(std::string_view key, int32_t partitions) const override {
    return java_partition(key, partitions);
  }

  void send(TopicId topic, const Record& record, Ticket ticket) override {
    if (!topics_[topic].starts_with(checkpoint_topic_start)) show_(topics_[topic], record);
    receipts_.push_back({ticket, 0});
  }

  void hurry() override {}

  std::span<const Receipt> collect(Milliseconds /*wait*/) override {
    collected_ = std::exchange(receipts_, {});
    return collected_;
  }

  void commit() override {}
  std::string trouble() const override { return {}; }

 private:
  ShowRecord show_;
  std::vector<std::string> topics_;
  std::vector<Receipt> receipts_;
  std::vector<Receipt> collected_;
};

}  // namespace

std::unique_ptr<Cluster> open_preview_cluster(int32_t partitions) {
  return std::make_unique<PreviewCluster>(partitions);
}

std::unique_ptr<Sink> open_preview_sink(ShowRecord show) {
  return std::make_unique<PreviewSink>(std::move(show));
}

}  // namespace pgsluice
