#include "sink/kafka_requests.h"

#include <fmt/core.h>

#include <span>

namespace pgsluice {

KafkaRequests::Event KafkaRequests::answer(std::string_view action) {
  Event event(rd_kafka_queue_poll(answers_.get(), kafka_timeout_ms));
  if (!event) throw client_.failure(action, RD_KAFKA_RESP_ERR__TIMED_OUT);
  if (const auto code = rd_kafka_event_error(event.get()); code != RD_KAFKA_RESP_ERR_NO_ERROR) {
    throw client_.failure(action, code, rd_kafka_event_error_string(event.get()));
  }
  return event;
}

void KafkaRequests::require(std::string_view action, const rd_kafka_topic_result_t* result,
                            rd_kafka_resp_err_t harmless) const {
  const auto code = rd_kafka_topic_result_error(result);
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR || code == harmless) return;
  const char* reason = rd_kafka_topic_result_error_string(result);
  throw client_.failure(action, code, reason != nullptr ? reason : "");
}

rd_kafka_resp_err_t KafkaRequests::describe(rd_kafka_ResourceType_t type, const Names& names,
                                            Settings& settings) {
  std::vector<Handle<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy>> owners;
  std::vector<rd_kafka_ConfigResource_t*> wanted;
  for (const std::string& name : names)
    wanted.push_back(owners.emplace_back(rd_kafka_ConfigResource_new(type, name.c_str())).get());
  rd_kafka_DescribeConfigs(client_.get(), wanted.data(), wanted.size(), nullptr, queue());

  const Event event =
      answer(fmt::format("read the settings of the {} {}",
                         type == RD_KAFKA_RESOURCE_TOPIC ? "topic" : "broker", names.at(0)));
  size_t count = 0;
  const rd_kafka_ConfigResource_t** resources = rd_kafka_DescribeConfigs_result_resources(
      rd_kafka_event_DescribeConfigs_result(event.get()), &count);
  rd_kafka_resp_err_t failure = RD_KAFKA_RESP_ERR_NO_ERROR;
  for (const rd_kafka_ConfigResource_t* resource : std::span(resources, count)) {
    Options& own = settings[rd_kafka_ConfigResource_name(resource)];
    size_t entry_count = 0;
    const rd_kafka_ConfigEntry_t** entries =
        rd_kafka_ConfigResource_configs(resource, &entry_count);
    for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, entry_count)) {
      const char* value = rd_kafka_ConfigEntry_value(entry);
      if (value != nullptr) own[rd_kafka_ConfigEntry_name(entry)] = value;
    }
    const auto code = rd_kafka_ConfigResource_error(resource);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR &&
        code != RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED &&
        code != RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED) {
      failure = code;
    }
  }
  return failure;
}

}  // namespace pgsluice
