#include "sink/kafka_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/bytes.h"
#include "model/topic_name.h"
#include "sink/kafka_admin.h"

namespace pgsluice {
namespace {

std::string set_policy(const KafkaConfig& config, const std::string& topic,
                       std::string_view policy) {
  return fmt::format(
      "kafka-configs.sh --bootstrap-server {} --alter --topic {} --add-config cleanup.policy={}",
      config.brokers.at(0), topic, policy);
}

void check_brokers(const Config& config, ClusterSurvey& survey, Findings& findings) {
  Findings::ok(fmt::format("the cluster at {} has {} broker(s)",
                           fmt::join(config.kafka.brokers, ","), survey.brokers));
  const auto number = [&](const char* setting) {
    return parse_number<size_t>(survey.broker_settings[setting]).value_or(0);
  };
  const size_t state_replicas = number("transaction.state.log.replication.factor");
  if (!config.redis.enabled && state_replicas > survey.brokers &&
      !survey.topics.contains("__transaction_state")) {
    findings.problem(
        fmt::format("transactions need {} brokers here, and the shipper needs transactions",
                    state_replicas),
        fmt::format(
            "Set transaction.state.log.replication.factor={} and transaction.state.log.min.isr=1 "
            "on the brokers, or add [redis] to the configuration.",
            survey.brokers));
  }
  const size_t replicas = number("default.replication.factor");
  if (replicas > survey.brokers) {
    findings.warning(
        fmt::format("a new topic needs {} brokers here, so the shipper can create none", replicas),
        fmt::format("Start the other brokers, or set default.replication.factor={} on them.",
                    survey.brokers));
  } else if (survey.brokers > 1 && replicas == 1) {
    findings.warning(
        "a topic that the shipper creates gets one replica, and is lost with its broker",
        fmt::format("Set default.replication.factor={} on the brokers, or create the "
                    "topics beforehand.",
                    std::min<size_t>(survey.brokers, 3)));
  }
}

// Kafka refuses a new topic whose name differs from another's only in dots and underscores.
void check_collisions(const std::set<std::string>& present, const Names& missing,
                      Findings& findings) {
  const auto folded = [](std::string name) {
    std::replace(name.begin(), name.end(), '.', '_');
    return name;
  };
  std::map<std::string, std::string> taken;
  for (const std::string& topic : present) taken.emplace(folded(topic), topic);
  for (const std::string& topic : missing) {
    const auto [other, is_new] = taken.emplace(folded(topic), topic);
    if (is_new) continue;
    findings.problem(
        fmt::format("Kafka cannot have both of the topics {} and {}", other->second, topic),
        "Rename one of them with events.routes, or exclude its table.");
  }
}

}  // namespace

void check_kafka(const Config& config, const NeededTopics& needed, Findings& findings) {
  const std::string checkpoint = checkpoint_topic(config.kafka.topic_prefix, config.slot.name);
  std::set<std::string> asked_about{checkpoint};
  for (const auto& [topic, keyless] : needed) {
    if (keyless) asked_about.insert(topic);
  }
  ClusterSurvey survey = survey_kafka(config.kafka, asked_about);
  check_brokers(config, survey, findings);

  Names missing;
  for (const auto& [topic, keyless] : needed) {
    if (!survey.topics.contains(topic)) missing.push_back(topic);
    if (!survey.compacted.contains(topic)) continue;
    findings.problem(
        fmt::format("the topic {} is compacted, but its table has no key", topic),
        "Give the table a primary key, or run " + set_policy(config.kafka, topic, "delete"));
  }
  check_collisions(survey.topics, missing, findings);
  if (missing.size() > static_cast<size_t>(config.kafka.max_created_topics)) {
    findings.problem(
        fmt::format("{} topic(s) are missing, such as {}, and kafka.max_created_topics is {}",
                    missing.size(), missing.front(), config.kafka.max_created_topics),
        fmt::format("Create them, or set max_created_topics = {} under [kafka].", missing.size()));
  } else if (!needed.empty()) {
    Findings::ok(fmt::format("{} topic(s) exist, and {} will be created at their first record",
                             needed.size() - missing.size(), missing.size()));
  }
  if (survey.not_compacted.contains(checkpoint)) {
    findings.warning(
        fmt::format("the topic {} is not compacted, so retention can delete the checkpoint",
                    checkpoint),
        "Run " + set_policy(config.kafka, checkpoint, "compact"));
  }
}

}  // namespace pgsluice
