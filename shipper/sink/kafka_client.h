// One librdkafka handle: its configuration, its errors and its view of the metadata.
#pragma once

#include <librdkafka/rdkafka.h>

#include <functional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/handle.h"
#include "config/config.h"

namespace pgsluice {

using TopicHandle = Handle<rd_kafka_topic_t, rd_kafka_topic_destroy>;
using QueueHandle = Handle<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using Metadata = Handle<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;

inline constexpr int kafka_timeout_ms = 10'000;

class KafkaClient {
 public:
  struct Properties {
    Options defaults;  // kafka.options may override these,
    Options fixed;     // but not these.
  };
  using OnReceipt = std::function<void(const rd_kafka_message_t&)>;

  KafkaClient(rd_kafka_type_t type, const KafkaConfig& config, const Properties& properties,
              OnReceipt on_receipt = {});
  KafkaClient(const KafkaClient&) = delete;
  KafkaClient& operator=(const KafkaClient&) = delete;
  ~KafkaClient() = default;

  rd_kafka_t* get() const { return handle_.get(); }
  std::string property(const char* name) const;
  TopicHandle topic(const std::string& name) const;
  // Of one topic or, with null, of all that have a handle. Waits for a broker.
  Metadata metadata(rd_kafka_topic_t* topic);

  const std::string& trouble() const { return trouble_; }
  bool has_failed() const { return fatal_; }
  // "cannot <action>: <cause>", of the kind that the code calls for.
  Error failure(std::string_view action, rd_kafka_resp_err_t code,
                std::string_view detail = {}) const;

 private:
  static void on_error(rd_kafka_t* handle, int code, const char* reason, void* self);

  std::string brokers_;
  OnReceipt on_receipt_;
  std::string trouble_ = "no broker has answered";
  bool login_refused_ = false;
  bool fatal_ = false;
  Handle<rd_kafka_t, rd_kafka_destroy> handle_;
};

}  // namespace pgsluice
