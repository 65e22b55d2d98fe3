#include "sink/kafka_client.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <array>

#include "base/file.h"
#include "base/log.h"
#include "base/tls_refusal.h"
#include "sink/kafka.h"

namespace pgsluice {
namespace {

using Conf = Handle<rd_kafka_conf_t, rd_kafka_conf_destroy>;
using Reason = std::array<char, 512>;

struct Reserved {
  std::string_view name;
  std::string_view allowed;  // Values that change nothing, each between spaces.
  std::string_view why;
};

constexpr std::string_view could_lose = "it could lose, repeat or reorder rows";
constexpr std::array<Reserved, 18> reserved_options{{
    {"acks", " all -1 ", could_lose},
    {"request.required.acks", " all -1 ", could_lose},
    {"enable.idempotence", " true ", could_lose},
    {"enable.gapless.guarantee", "", could_lose},
    {"message.timeout.ms", "", could_lose},
    {"delivery.timeout.ms", "", could_lose},
    {"retries", " 2147483647 ", could_lose},
    {"message.send.max.retries", " 2147483647 ", could_lose},
    {"queuing.strategy", " fifo ", could_lose},
    {"delivery.report.only.error", " false ", could_lose},
    {"isolation.level", "", could_lose},
    {"transactional.id", "", "it is made from the source, so that one shipper locks out another"},
    {"group.id", "", "the shipper is not in a consumer group"},
    {"partitioner", "", "kafka.partitioner chooses partitions"},
    {"bootstrap.servers", "", "kafka.brokers names the brokers"},
    {"metadata.broker.list", "", "kafka.brokers names the brokers"},
    {"allow.auto.create.topics", "", "kafka.max_created_topics governs the making of topics"},
    {"test.mock.num.brokers", "", could_lose},
}};

void set(const Conf& conf, const Options& options) {
  for (const auto& [name, value] : options) {
    Reason reason{};
    if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), reason.data(), reason.size()) !=
        RD_KAFKA_CONF_OK) {
      throw Error(ErrorKind::configuration, fmt::format("kafka.options: {}", reason.data()),
                  "librdkafka's CONFIGURATION.md lists the properties and their values.");
    }
  }
}

Options security_properties(const KafkaConfig& config) {
  Options properties;
  if (config.tls.enabled()) {
    properties = {{"security.protocol", "ssl"},
                  {"ssl.endpoint.identification.algorithm", "https"},
                  {"ssl.ca.location", config.tls.ca_file},
                  {"ssl.certificate.location", config.tls.cert_file},
                  {"ssl.key.location", config.tls.key_file}};
  }
  if (config.sasl != Sasl::none) {
    constexpr std::array mechanisms{"", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"};
    properties["security.protocol"] = config.tls.enabled() ? "sasl_ssl" : "sasl_plaintext";
    properties.insert({{"sasl.mechanisms", mechanisms.at(static_cast<size_t>(config.sasl))},
                       {"sasl.username", config.user},
                       {"sasl.password", config.password}});
  }
  std::erase_if(properties, [](const auto& property) { return property.second.empty(); });
  return properties;
}

// Closing this socket drops what it has not sent. Otherwise the kernel could deliver a killed
// shipper's records after its successor has read the partitions back.
int open_socket_that_resets(int domain, int type, int protocol, void* /*self*/) {
  const int descriptor = socket(domain, type | SOCK_CLOEXEC, protocol);
  constexpr linger at_once{1, 0};
  if (descriptor >= 0) setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  return descriptor;
}

bool needs_other_settings(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:

    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
    case RD_KAFKA_RESP_ERR_INVALID_CONFIG:
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
      return true;
    default:
      return false;
  }
}

}  // namespace

void check_kafka_options(const KafkaConfig& config) {
  for (const auto& [name, value] : config.options) {
    for (const Reserved& reserved : reserved_options) {
      // librdkafka also takes a topic's property with this prefix.
      if (name != reserved.name && name != fmt::format("topic.{}", reserved.name)) continue;
      if (reserved.allowed.find(' ' + value + ' ') != std::string_view::npos) continue;
      throw Error(ErrorKind::configuration,
                  fmt::format("kafka.options cannot set {}: {}", name, reserved.why), "Remove it.");
    }
  }
  set(Conf(rd_kafka_conf_new()), config.options);
  // librdkafka would name neither the file nor what is wrong with it.
  for (const std::string& file : {config.tls.ca_file, config.tls.cert_file, config.tls.key_file}) {
    if (!file.empty()) read_text_file(file);
  }
}

KafkaClient::KafkaClient(rd_kafka_type_t type, const KafkaConfig& config,
                         const Properties& properties, OnReceipt on_receipt)
    : brokers_(fmt::to_string(fmt::join(config.brokers, ","))), on_receipt_(std::move(on_receipt)) {
  Conf conf(rd_kafka_conf_new());
  set(conf, {{"client.id", "pgsluice"},
             {"socket.nagle.disable", "true"},
             {"socket.keepalive.enable", "true"},
             {"socket.timeout.ms", std::to_string(kafka_timeout_ms)},
             {"reconnect.backoff.max.ms", "1000"},
             {"topic.metadata.refresh.fast.interval.ms", "50"}});
  set(conf, security_properties(config));
  set(conf, properties.defaults);
  set(conf, config.options);
  set(conf, {{"bootstrap.servers", brokers_}, {"allow.auto.create.topics", "false"}});
  set(conf, properties.fixed);

  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_error_cb(conf.get(), on_error);
  rd_kafka_conf_set_log_cb(conf.get(),
                           [](const rd_kafka_t*, int, const char* tag, const char* text) {
                             log::debug("librdkafka {}: {}", tag, text);
                           });
  if (type == RD_KAFKA_PRODUCER) rd_kafka_conf_set_socket_cb(conf.get(), open_socket_that_resets);
  if (on_receipt_) {
    rd_kafka_conf_set_dr_msg_cb(conf.get(),
                                [](rd_kafka_t*, const rd_kafka_message_t* message, void* self) {
                                  static_cast<KafkaClient*>(self)->on_receipt_(*message);
                                });
  }
  Reason reason{};
  handle_.reset(rd_kafka_new(type, conf.get(), reason.data(), reason.size()));
  if (!handle_) {
    throw Error(ErrorKind::configuration,
                fmt::format("cannot set up the Kafka client: {}", reason.data()),
                "Check [kafka.options], and that the kafka.tls files are readable PEM files.");
  }
  std::ignore = conf.release();  // The handle owns it now.
}

void KafkaClient::on_error(rd_kafka_t* handle, int code, const char* reason, void* self) {
  auto& client = *static_cast<KafkaClient*>(self);
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || client.fatal_) return;
  client.trouble_ = reason;
  // A connection that merely breaks during the login has the same code.
  client.login_refused_ =
      (code == RD_KAFKA_RESP_ERR__AUTHENTICATION && !client.trouble_.contains("Local: ")) ||
      is_certificate_refusal(reason);
  client.fatal_ = rd_kafka_fatal_error(handle, nullptr, 0) != RD_KAFKA_RESP_ERR_NO_ERROR;
}

std::string KafkaClient::property(const char* name) const {
  Reason value{};
  size_t size = value.size();
  ensure(rd_kafka_conf_get(rd_kafka_conf(get()), name, value.data(), &size) == RD_KAFKA_CONF_OK,
         "librdkafka knows the property");
  return value.data();
}

TopicHandle KafkaClient::topic(const std::string& name) const {
  TopicHandle topic(rd_kafka_topic_new(get(), name.c_str(), nullptr));
  if (!topic) throw failure(fmt::format("use the topic {}", name), rd_kafka_last_error());
  return topic;
}

Metadata KafkaClient::metadata(rd_kafka_topic_t* topic) {
  // A first short try reports a refused login without waiting out the whole time.
  rd_kafka_resp_err_t code{};
  for (const int timeout_ms : {kafka_timeout_ms / 10, kafka_timeout_ms / 2}) {
    const rd_kafka_metadata_t* metadata = nullptr;
    code = rd_kafka_metadata(get(), 0, topic, &metadata, timeout_ms);
    rd_kafka_poll(get(), 0);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return Metadata(metadata);
    if (login_refused_) code = RD_KAFKA_RESP_ERR__AUTHENTICATION;
    if (login_refused_) break;
  }
  throw failure("reach Kafka", code, trouble_);
}

Error KafkaClient::failure(std::string_view action, rd_kafka_resp_err_t code,
                           std::string_view detail) const {
  const std::string message = fmt::format("cannot {} at {}: {}", action, brokers_,
                                          detail.empty() ? rd_kafka_err2str(code) : detail);
  if (code == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION) {
    return {ErrorKind::configuration, message,
            "Kafka takes dots and underscores in topic names to be the same. Exclude one of the "
            "tables, or give each its own topic in a script."};
  }
  if (!needs_other_settings(code)) return {ErrorKind::transient, message};
  if (is_certificate_refusal(detail)) {
    return {ErrorKind::configuration, message,
            "Each broker's certificate must be signed by kafka.tls_ca_file and name its host. If "
            "the broker asks for ours, set kafka.tls_cert_file and kafka.tls_key_file."};
  }
  if (code != RD_KAFKA_RESP_ERR__AUTHENTICATION) {
    return {ErrorKind::configuration, message,
            "Check the ACLs of the shipper's Kafka user, or create the topic by hand."};
  }
  constexpr int first_with_correct_nonce = 0x02060100;
  if (property("sasl.mechanisms").starts_with("SCRAM") &&
      rd_kafka_version() < first_with_correct_nonce) {
    return {ErrorKind::configuration, message,
            fmt::format("This is librdkafka {}, whose SCRAM nonce Kafka 4 refuses even with the "
                        "right password. Install librdkafka 2.6.1 or later, or use PLAIN over TLS. "
                        "With an older broker, check kafka.user and kafka.password.",
                        rd_kafka_version_str())};
  }
  return {ErrorKind::configuration, message, "Check kafka.sasl, kafka.user and kafka.password."};
}

}  // namespace pgsluice
