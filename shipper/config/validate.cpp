#include "config/validate.h"

#include <fmt/core.h>
#include <sys/un.h>

#include "base/text.h"
#include "model/topic_name.h"

namespace pgsluice {
namespace {

void require(bool holds, const std::string& problem, std::string_view hint) {
  if (!holds) throw Error(ErrorKind::configuration, problem, hint);
}

void require_topic_name(std::string_view setting, const std::string& name) {
  require(name.empty() || is_topic_name(name),
          fmt::format(R"({} "{}" cannot be in a topic's name)", setting, name), topic_name_rule);
}

bool is_slot_name(std::string_view name) {
  return !name.empty() && name.size() < 64 &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
}

void validate_tls(std::string_view section, const TlsConfig& tls) {
  require(tls.cert_file.empty() == tls.key_file.empty(),
          fmt::format("{0}.tls_cert_file and {0}.tls_key_file go together", section),
          "Set both. They may name the same file.");
}

void validate_login(const KafkaConfig& kafka) {
  validate_tls("kafka", kafka.tls);
  const bool logs_in = kafka.sasl != Sasl::none;
  require(logs_in || (kafka.user.empty() && kafka.password.empty()),
          "kafka.user and kafka.password need kafka.sasl",
          R"(Set it to the broker's mechanism, such as sasl = "SCRAM-SHA-512".)");
  require(!logs_in || (!kafka.user.empty() && !kafka.password.empty()),
          "kafka.sasl needs kafka.user and kafka.password", "Set both under [kafka].");
  const auto protocol = kafka.options.find("security.protocol");
  if (protocol == kafka.options.end()) {
    require(kafka.sasl != Sasl::plain || kafka.tls.enabled(),
            R"(kafka.sasl = "PLAIN" without TLS would send the password unencrypted)",
            R"(Set kafka.tls = true, or accept that with security.protocol = "sasl_plaintext" )"
            "under [kafka.options].");
    return;
  }
  const std::string name = lower_case(protocol->second);
  require((name.ends_with("ssl") || !kafka.tls.enabled()) && (name.starts_with("sasl") || !logs_in),
          fmt::format(R"(security.protocol = "{}" would turn off kafka.tls or kafka.sasl)", name),
          "Remove it from [kafka.options].");
}

void validate_login(const RedisConfig& redis) {
  validate_tls("redis", redis.tls);
  require(redis.sentinels.empty() == redis.sentinel_master.empty(),
          "redis.sentinels and redis.sentinel_master go together", "Set both, or neither.");
  require(redis.socket.empty() || (redis.sentinels.empty() && !redis.tls.enabled()),
          "redis.socket cannot be used with TLS or Sentinel", "Remove the one or the other.");
  // hiredis would cut it short, and connect to whatever has that name.
  require(redis.socket.size() < sizeof(sockaddr_un::sun_path),
          "redis.socket is too long for a Unix socket", "Use a path of up to 107 bytes.");
}

}  // namespace

void validate(const Config& config) {
  require(!config.tables.include.empty(), "tables.include is required",
          R"(Name the tables to stream under [tables], such as include = ["public.*"].)");
  require(!config.kafka.topic_prefix.empty(), "kafka.topic_prefix is required",
          R"(Set it under [kafka], such as topic_prefix = "shop".)");
  require(!config.kafka.brokers.empty(), "kafka.brokers is empty",
          R"(Set it under [kafka], such as brokers = "127.0.0.1:9092".)");
  require(config.kafka.topic_prefix.size() <= 128, "kafka.topic_prefix is over 128 characters",
          "Shorten it: Kafka's limit of 249 must leave room for the slot's and tables' names.");
  require_topic_name("kafka.topic_prefix", config.kafka.topic_prefix);
  require_topic_name("output.schema_topic", config.output.schema_topic);
  require_topic_name("dead_letter.topic", config.dead_letter.topic);
  require(is_slot_name(config.slot.name),
          fmt::format(R"(slot.name "{}" is not a valid slot name)", config.slot.name),
          "Use up to 63 lower-case letters, digits and underscores.");
  validate_login(config.kafka);
  validate_login(config.redis);
  require(config.script.name.empty() || config.script.body.empty(),
          "script.name and script.body are both set", "Keep one of them.");
  validate_output(config.output, config.registry);
}

}  // namespace pgsluice
