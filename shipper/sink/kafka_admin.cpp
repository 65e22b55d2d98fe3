#include "sink/kafka_admin.h"

#include <span>

#include "sink/kafka_requests.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

constexpr size_t topics_per_request = 200;

Metadata all_metadata(KafkaClient& client) {
  client.metadata(nullptr);  // This one explains a failure to connect.
  const rd_kafka_metadata_t* metadata = nullptr;
  const auto code = rd_kafka_metadata(client.get(), 1, nullptr, &metadata, kafka_timeout_ms);
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw client.failure("list the topics", code);
  return Metadata(metadata);
}

std::set<std::string> topics_in(const Metadata& metadata) {
  std::set<std::string> names;
  for (const auto& topic : std::span(metadata->topics, static_cast<size_t>(metadata->topic_cnt)))
    names.emplace(topic.topic);
  return names;
}

}  // namespace

ClusterSurvey survey_kafka(const KafkaConfig& config, const std::set<std::string>& asked_about) {
  KafkaClient client(RD_KAFKA_CONSUMER, config, {});
  KafkaRequests requests(client);
  const Metadata metadata = all_metadata(client);
  ClusterSurvey survey;
  survey.brokers = static_cast<size_t>(metadata->broker_cnt);
  survey.topics = topics_in(metadata);
  if (survey.brokers > 0) {
    const std::string id = std::to_string(metadata->brokers->id);
    KafkaRequests::Settings settings;
    requests.describe(RD_KAFKA_RESOURCE_BROKER, {id}, settings);
    survey.broker_settings = settings[id];
  }

  std::vector<Names> groups;
  for (const std::string& topic : asked_about) {
    if (!survey.topics.contains(topic)) continue;
    if (groups.empty() || groups.back().size() == topics_per_request) groups.emplace_back();
    groups.back().push_back(topic);
  }
  for (const Names& group : groups) {
    KafkaRequests::Settings settings;
    requests.describe(RD_KAFKA_RESOURCE_TOPIC, group, settings);
    for (const auto& [topic, own] : settings) {
      if (!own.empty()) (is_compacted(own) ? survey.compacted : survey.not_compacted).insert(topic);
    }
  }
  return survey;
}

void delete_kafka_topic(const KafkaConfig& config, const std::string& topic) {
  KafkaClient client(RD_KAFKA_CONSUMER, config, {});
  KafkaRequests requests(client);
  const Handle<rd_kafka_DeleteTopic_t, rd_kafka_DeleteTopic_destroy> unwanted(
      rd_kafka_DeleteTopic_new(topic.c_str()));
  rd_kafka_DeleteTopic_t* request = unwanted.get();
  rd_kafka_DeleteTopics(client.get(), &request, 1, nullptr, requests.queue());

  const std::string action = "delete the topic " + topic;
  const KafkaRequests::Event event = requests.answer(action);
  size_t count = 0;
  requests.require(
      action,
      *rd_kafka_DeleteTopics_result_topics(rd_kafka_event_DeleteTopics_result(event.get()), &count),
      RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
  // The brokers learn of it a moment later, and until then a new start would read it.
  for (Milliseconds waited{}; topics_in(all_metadata(client)).contains(topic); waited += 50ms) {
    if (waited.count() >= kafka_timeout_ms)
      throw client.failure(action, RD_KAFKA_RESP_ERR__TIMED_OUT);
    std::this_thread::sleep_for(50ms);
  }
}

}  // namespace pgsluice
