// What an operator's commands need of Kafka, and a stream does not.
#pragma once

#include <set>
#include <string>

#include "config/config.h"

namespace pgsluice {

struct ClusterSurvey {
  size_t brokers = 0;
  Options broker_settings;  // Of one of them. Empty if the login may not read them.
  std::set<std::string> topics;
  // Among the topics that were asked about, and that exist.
  std::set<std::string> compacted;
  std::set<std::string> not_compacted;
};

ClusterSurvey survey_kafka(const KafkaConfig& config, const std::set<std::string>& asked_about);

// Returns once it is gone.
void delete_kafka_topic(const KafkaConfig& config, const std::string& topic);

}  // namespace pgsluice
