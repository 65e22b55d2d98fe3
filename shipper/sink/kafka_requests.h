// librdkafka's admin requests, one at a time and with a limit on each wait.
#pragma once

#include <map>

#include "sink/kafka_client.h"

namespace pgsluice {

class KafkaRequests {
 public:
  using Event = Handle<rd_kafka_event_t, rd_kafka_event_destroy>;
  using Settings = std::map<std::string, Options>;

  explicit KafkaRequests(const KafkaClient& client)
      : client_(client), answers_(rd_kafka_queue_new(client.get())) {}

  // Where a request must send its answer.
  rd_kafka_queue_t* queue() const { return answers_.get(); }
  // Throws "cannot <action>" if the request as a whole failed.
  Event answer(std::string_view action);
  // For one topic's part of an answer. `harmless` is no failure.
  void require(std::string_view action, const rd_kafka_topic_result_t* result,
               rd_kafka_resp_err_t harmless) const;

  // Adds the settings of topics, or of one broker. Those that the login may not read stay empty.
  rd_kafka_resp_err_t describe(rd_kafka_ResourceType_t type, const Names& names,
                               Settings& settings);

 private:
  const KafkaClient& client_;
  QueueHandle answers_;
};

inline bool is_compacted(const Options& topic_settings) {
  const auto policy = topic_settings.find("cleanup.policy");
  return policy != topic_settings.end() && policy->second.contains("compact");
}

}  // namespace pgsluice
