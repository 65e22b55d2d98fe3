// The pipeline's view of the simulated topics.
#pragma once

#include "simulation/fake_kafka.h"
#include "sink/cluster.h"

namespace pgsluice::test {

class FakeCluster final : public Cluster {
 public:
  FakeCluster(Fate& fate, FakeKafka& kafka) : fate_(fate), kafka_(kafka) {
    fate_.remote_call("connect to Kafka");
  }

  PartitionCounts partition_counts(const std::vector<std::string>& topics) override {
    fate_.remote_call("count partitions");
    PartitionCounts counts;
    for (const std::string& name : topics) {
      const auto topic = kafka_.topics().find(name);
      if (topic == kafka_.topics().end()) continue;
      counts[name] = static_cast<int32_t>(topic->second.partitions.size());
    }
    return counts;
  }

  TopicLimits limits(const std::string& topic) override {
    fate_.remote_call("read a topic's settings");
    return {1'000'000, kafka_.topics().at(topic).compacted};
  }

  int32_t create(const std::string& topic, Purpose /*purpose*/) override {
    fate_.remote_call("create a topic");
    kafka_.create(topic);
    return partition_counts({topic}).at(topic);
  }

  Offsets end_offsets(const PartitionCounts& topics) override {
    fate_.remote_call("find end offsets");
    Offsets ends;
    for (const auto& [topic, count] : topics) {
      for (int32_t i = 0; i < count; ++i) ends[topic].push_back(kafka_.partition(topic, i).end);
    }
    return ends;
  }

  bool read(const Offsets& from, const Offsets& to, OpenTransaction open,
            const Visitor& visit) override {
    fate_.remote_call("read Kafka");
    bool whole = true;
    for (const auto& [topic, starts] : from) {
      for (size_t i = 0; i < starts.size(); ++i) {
        int64_t next = starts[i];
        const Instant deadline = fate_.now() + 10s;
        while (!read_stable(topic, static_cast<int32_t>(i), next, to.at(topic).at(i), visit)) {
          if (open == OpenTransaction::stop) {
            whole = false;
            break;
          }
          if (fate_.now() > deadline) throw fate_.failure("wait for an open transaction");
          fate_.pass(200ms);
        }
      }
    }
    fate_.remote_call("finish reading Kafka");
    return whole;
  }

 private:
  // False if an open transaction hides some of the range.
  bool read_stable(const std::string& topic, int32_t partition, int64_t& next, int64_t end,
                   const Visitor& visit) {
    for (const FakeKafka::Stored& stored : kafka_.partition(topic, partition).log) {
      if (next >= end || stored.offset >= end) break;
      if (stored.is(FakeKafka::State::open)) return false;
      if (stored.offset < next || stored.is(FakeKafka::State::aborted)) continue;
      const Message& message = stored.message;
      visit({topic, partition, stored.offset, message.key, message.value.value_or(""),
             message.identity});
      next = stored.offset + 1;
    }
    return true;
  }

  Fate& fate_;
  FakeKafka& kafka_;
};

}  // namespace pgsluice::test
