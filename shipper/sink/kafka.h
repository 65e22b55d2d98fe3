// Kafka through librdkafka.
#pragma once

#include <memory>
#include <set>
#include <string>

#include "config/config.h"
#include "model/identity.h"
#include "sink/cluster.h"
#include "sink/sink.h"

namespace pgsluice {

// What one producer learned that the next one needs.
struct ProducerLessons {
  // A broker limits whole batches, and librdkafka has one batch size for all topics.
  size_t max_batch_bytes = 1'000'000;
  std::set<std::string> topics_that_rejected;
};

// Throws a configuration Error for an unknown option, or one that would break the guarantee.
void check_kafka_options(const KafkaConfig& config);

// Where Kafka's Java client would put this key.
int32_t java_partition(std::string_view key, int32_t partitions);

// Each returns once a broker has answered. The arguments must outlive the result.
std::unique_ptr<Cluster> open_kafka_cluster(const KafkaConfig& config);
std::unique_ptr<Sink> open_kafka_sink(const KafkaConfig& config, const SourceId& source,
                                      bool transactional, ProducerLessons& lessons);

}  // namespace pgsluice
