// Topics through librdkafka's metadata and admin requests.

#include <fmt/core.h>

#include <span>
#include <thread>

#include "base/bytes.h"
#include "sink/kafka.h"
#include "sink/kafka_client.h"
#include "sink/kafka_reader.h"
#include "sink/kafka_requests.h"

namespace pgsluice {
namespace {

using PartitionList =
    Handle<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

// Kafka's default max.message.bytes, for a login that may not read a topic's settings.
constexpr size_t default_batch_limit = 1'048'588;
// At least what a batch of one record adds to its key, value and identity.
constexpr size_t framing_bytes = 128;
// librdkafka searches a list once for each of its members.
constexpr int partitions_per_request = 500;

// Small segments get compacted soon, which keeps the topic quick to read at each start.
Options checkpoint_topic_settings() {
  return {{"cleanup.policy", "compact"},   {"segment.bytes", "2097152"},
          {"segment.ms", "3600000"},       {"min.cleanable.dirty.ratio", "0.1"},
          {"min.compaction.lag.ms", "0"},  {"delete.retention.ms", "60000"},
          {"max.message.bytes", "1048588"}};
}

// A new topic, or one that is changing leaders, gives errors for a moment.
template <class Attempt>
rd_kafka_resp_err_t retry_briefly(const Attempt& attempt) {
  const Instant deadline = std::chrono::steady_clock::now() + Milliseconds(kafka_timeout_ms);
  for (Milliseconds pause{2};; pause = std::min(pause * 2, Milliseconds(200))) {
    const rd_kafka_resp_err_t code = attempt();
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR || std::chrono::steady_clock::now() > deadline)
      return code;
    std::this_thread::sleep_for(pause);
  }
}

class KafkaCluster final : public Cluster {
 public:
  // Under read_uncommitted, a partition's end is past any open transaction.
  explicit KafkaCluster(const KafkaConfig& config)
      : config_(config),
        client_(RD_KAFKA_CONSUMER, config, {{}, {{"isolation.level", "read_uncommitted"}}}),
        requests_(client_) {
    client_.metadata(nullptr);
  }

  PartitionCounts partition_counts(const std::vector<std::string>& topics) override {
    PartitionCounts counts;
    rd_kafka_topic_t* handle = nullptr;
    for (const std::string& name : topics) {
      TopicHandle& kept = topics_[name];
      if (!kept) kept = client_.topic(name);
      handle = kept.get();
      counts[name] = 0;
    }
    const Metadata metadata = client_.metadata(topics.size() == 1 ? handle : nullptr);
    for (const auto& topic :
         std::span(metadata->topics, static_cast<size_t>(metadata->topic_cnt))) {
      const auto count = counts.find(topic.topic);
      if (count == counts.end() || topic.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
      if (topic.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
        throw client_.failure(fmt::format("describe the topic {}", topic.topic), topic.err);
      }
      count->second = topic.partition_cnt;
    }
    std::erase_if(counts, [](const auto& count) { return count.second == 0; });
    return counts;
  }

  TopicLimits limits(const std::string& topic) override {
    KafkaRequests::Settings described;
    Options& settings = described[topic];
    const auto code = retry_briefly(
        [&] { return requests_.describe(RD_KAFKA_RESOURCE_TOPIC, {topic}, described); });
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
      throw client_.failure(fmt::format("read the settings of the topic {}", topic), code);
    }
    size_t limit =
        parse_number<size_t>(settings["max.message.bytes"]).value_or(default_batch_limit);
    if (config_.options.contains("message.max.bytes")) {
      limit = std::min(limit,
                       parse_number<size_t>(client_.property("message.max.bytes")).value_or(limit));
    }
    return {limit - std::min(limit, framing_bytes), is_compacted(settings)};
  }

  int32_t create(const std::string& topic, Purpose purpose) override {
    const bool checkpoint = purpose == Purpose::checkpoint;
    constexpr int broker_default = -1;
    const Handle<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> wanted(rd_kafka_NewTopic_new(
        topic.c_str(), checkpoint ? 1 : broker_default, broker_default, nullptr, 0));
    for (const auto& [name, value] : checkpoint ? checkpoint_topic_settings() : Options()) {
      rd_kafka_NewTopic_set_config(wanted.get(), name.c_str(), value.c_str());
    }
    rd_kafka_NewTopic_t* request = wanted.get();
    rd_kafka_CreateTopics(client_.get(), &request, 1, nullptr, requests_.queue());

    const std::string action = fmt::format("create the topic {}", topic);
    const KafkaRequests::Event event = requests_.answer(action);
    size_t count = 0;
    const rd_kafka_topic_result_t* result = *rd_kafka_CreateTopics_result_topics(
        rd_kafka_event_CreateTopics_result(event.get()), &count);
    requests_.require(action, result, RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS);
    PartitionCounts counts;
    const auto code = retry_briefly([&] {
      counts = partition_counts({topic});
      return counts.empty() ? RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC : RD_KAFKA_RESP_ERR_NO_ERROR;
    });
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw client_.failure(action, code);
    return counts.at(topic);
  }

  Offsets end_offsets(const PartitionCounts& topics) override {
    Offsets ends;
    PartitionList list(rd_kafka_topic_partition_list_new(0));
    for (const auto& [topic, count] : topics) {
      ends[topic].resize(static_cast<size_t>(count));
      rd_kafka_topic_partition_list_add_range(list.get(), topic.c_str(), 0, count - 1);
      if (list->cnt < partitions_per_request && topic != topics.rbegin()->first) continue;
      const auto code = retry_briefly([&] { return list_ends(*list, ends); });
      if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        throw client_.failure(fmt::format("find the end of the topic {}", topic), code);
      }
      list.reset(rd_kafka_topic_partition_list_new(0));
    }
    return ends;
  }

  bool read(const Offsets& from, const Offsets& to, OpenTransaction open,
            const Visitor& visit) override {
    return read_kafka(config_, from, to, open, visit);
  }

 private:
  rd_kafka_resp_err_t list_ends(rd_kafka_topic_partition_list_t& list, Offsets& ends) {
    const std::span partitions(list.elems, static_cast<size_t>(list.cnt));
    for (auto& partition : partitions) partition.offset = RD_KAFKA_OFFSET_END;
    auto code = rd_kafka_offsets_for_times(client_.get(), &list, kafka_timeout_ms);
    for (auto& partition : partitions) {
      if (partition.err != RD_KAFKA_RESP_ERR_NO_ERROR) code = std::exchange(partition.err, {});
      if (partition.offset < 0 && code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        code = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
      }
      ends[partition.topic][static_cast<size_t>(partition.partition)] = partition.offset;
    }
    // The request goes to the leaders that librdkafka remembers.
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) client_.metadata(nullptr);
    return code;
  }

  const KafkaConfig& config_;
  KafkaClient client_;
  KafkaRequests requests_;
  std::map<std::string, TopicHandle> topics_;
};

}  // namespace

std::unique_ptr<Cluster> open_kafka_cluster(const KafkaConfig& config) {
  return std::make_unique<KafkaCluster>(config);
}

}  // namespace pgsluice
