#include "migrate/debezium_import.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "migrate/mapping.h"
#include "transform/patterns.h"

namespace pgsluice {
namespace {

using Effect = Translation::Effect;

// A connector's settings for a converter count only if it also names the converter.
void inherit(Options& connector, const Options& worker) {
  for (const std::string converter : {"key.converter", "value.converter", "header.converter"}) {
    if (connector.contains(converter)) continue;
    std::erase_if(connector, [&](const auto& each) { return each.first.starts_with(converter); });
    for (const auto& each : worker) {
      if (each.first.starts_with(converter)) connector.insert(each);
    }
  }
  const Patterns for_producers("", {"bootstrap.servers", "producer.*", "security.protocol"});
  for (const auto& each : worker) {
    if (for_producers.match(each.first)) connector.insert(each);
  }
}

void check_class(Translation& translation) {
  const std::string name = translation.take("connector.class").value_or("");
  if (name.empty()) {
    throw Error(ErrorKind::configuration, "the file sets no connector.class",
                "Give the connector's JSON or properties. The worker's go after --worker.");
  }
  if (name.starts_with('"') || name.starts_with('\'')) {
    throw Error(ErrorKind::configuration, "connector.class is in quotes",
                "In a properties file, quotes are part of the value. Remove them from every line.");
  }
  if (name != "io.debezium.connector.postgresql.PostgresConnector" && name != "PostgresConnector") {
    throw Error(ErrorKind::configuration, fmt::format("the connector is {}", name),
                "pgsluice reads only PostgreSQL, and replaces only Debezium's PostgresConnector.");
  }
}

void import_tables_of_names(Translation& translation) {
  for (const auto& [names, setting, is_word] : mapping::carried) {
    if (const auto value = translation.take(names))
      translation.set(std::string(setting), is_word ? lower_case(*value) : *value);
  }
  for (const auto& [name, value] : mapping::fixed) {
    if (translation.take_word(name, value) != value)
      translation.differs("pgsluice does only what Debezium does by default");
  }
  if (translation.text_of("kafka.topic_prefix").empty()) {
    throw Error(ErrorKind::configuration, "the connector has no topic.prefix",
                "Write its value into the file. Older versions call it database.server.name.");
  }
  if (translation.text_of("kafka.brokers").empty())
    translation.remark(Effect::same_output, "bootstrap.servers",
                       "only the worker has it; give --worker, or set kafka.brokers");
}

// Returns the slot that must be copied, if any.
std::string import_slot(Translation& translation, bool is_pgoutput) {
  constexpr size_t longest_stem = 54;
  const std::string slot = translation.take("slot.name").value_or("debezium");
  const std::string publication = translation.take("publication.name").value_or("dbz_publication");
  const bool via_root = translation.take_word("publish.via.partition.root", "false") == "true";
  translation.set("slot.plugin", is_pgoutput ? "pgoutput" : "pgsluice");
  translation.set("slot.name", is_pgoutput ? slot : slot.substr(0, longest_stem) + "_pgsluice");
  if (is_pgoutput) translation.set("slot.publication", publication);
  if (!is_pgoutput) translation.put("slot.options", "partition-names", "leaf");
  if (is_pgoutput && !via_root) {
    translation.remark(
        Effect::same_output, "publish.via.partition.root",
        "it is off, so if you capture partitioned tables, see the manual on moving from Debezium");
  }

  const std::string mode = translation.take_word("snapshot.mode", "initial");
  const bool never = mode == "never" || mode == "no_data" || mode == "schema_only";
  if (!never && mode != "initial" && mode != "when_needed" && mode != "exported")
    translation.differs("pgsluice copies each table once or never, and then streams");
  translation.set("snapshot.mode", never ? "never" : "initial");
  return is_pgoutput ? "" : slot;
}

// decoderbufs carries neither truncates nor messages.
void import_events(Translation& translation, bool is_pgoutput) {
  const Options operations{{"c", "insert"}, {"u", "update"}, {"d", "delete"}};
  const Names skipped = translation.take_list("skipped.operations");
  bool truncates = !skipped.empty();
  for (const std::string& code : skipped) {
    if (operations.contains(code)) {
      translation.add("events.skip", operations.at(code));
    } else if (code == "t") {
      truncates = false;
    } else if (code != "none") {
      translation.differs("it has a code other than c, u, d, t and none");
    }
  }
  truncates =
      translation.take_word("truncate.handling.mode", truncates ? "include" : "skip") == "include";
  if (truncates && is_pgoutput) translation.set("events.truncates", "send");

  const Names included = translation.take_list("message.prefix.include.list");
  if (included.empty() && is_pgoutput) translation.add("events.include_messages", "*");
  for (const std::string& prefix : is_pgoutput ? included : Names())
    translation.add("events.include_messages", "re:(?i)" + prefix);
  for (const std::string& prefix : translation.take_list("message.prefix.exclude.list"))
    translation.add("events.exclude_messages", "re:(?i)" + prefix);
}

void import_topics(Translation& translation) {
  const std::string prefix = translation.text_of("kafka.topic_prefix");
  if (const auto start = translation.take("topic.heartbeat.prefix heartbeat.topics.prefix"))
    translation.set("heartbeat.topic", *start + '.' + prefix);
  if (const auto topic = translation.take("topic.heartbeat.name"))
    translation.set("heartbeat.topic", *topic);
  if (auto topic = translation.take("transaction.topic")) {
    constexpr std::string_view variable = "${database.server.name}";
    if (const size_t at = topic->find(variable); at != std::string::npos)
      topic->replace(at, variable.size(), prefix);
    translation.set("events.transaction_topic", *topic);
  }
  if (const auto end = translation.take("topic.transaction"))
    translation.set("events.transaction_topic", prefix + '.' + *end);
}

std::optional<std::string_view> advice_if_harmless(const std::string& name) {
  for (const auto& [patterns, advice] : mapping::harmless) {
    for (std::string_view rest = patterns; !rest.empty();) {
      if (Regex::of_pattern("", take_until(rest, ' ')).matches(name)) return advice;
    }
  }
  return std::nullopt;
}

// A setting that is not known may do anything.
void list_the_rest(Translation& translation) {
  for (const std::string& name : translation.untaken()) {
    const auto advice = advice_if_harmless(name);
    if (translation.is_empty(name) || advice == "") continue;
    translation.remark(advice ? Effect::same_output : Effect::other_output, name,
                       advice.value_or("pgsluice has no such setting"));
  }
}

}  // namespace

Imported import_debezium(Options connector, const Options& worker) {
  inherit(connector, worker);
  Translation translation(std::move(connector));
  check_class(translation);
  translation.set("output.values", "debezium");
  import_tables_of_names(translation);
  if (translation.take_word("sanitize.field.names", "false") == "true")
    translation.set("output.field_names", "avro");
  const bool is_pgoutput = translation.take_word("plugin.name", "decoderbufs") == "pgoutput";
  const std::string slot_to_copy = import_slot(translation, is_pgoutput);
  import_events(translation, is_pgoutput);
  import_topics(translation);
  import_capture(translation);
  import_transforms(translation);
  import_converters(translation);
  list_the_rest(translation);
  return {translation.toml(), translation.remarks(), slot_to_copy};
}

}  // namespace pgsluice
