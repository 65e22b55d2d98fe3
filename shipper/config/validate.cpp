#include "config/validate.h"

#include <fmt/core.h>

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
  require(config.script.name.empty() || config.script.body.empty(),
          "script.name and script.body are both set", "Keep one of them.");
  validate_output(config.output, config.registry);
}

}  // namespace pgsluice
