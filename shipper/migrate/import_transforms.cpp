// Connect's single message transforms.
#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "migrate/debezium_import.h"

namespace pgsluice {
namespace {

using Effect = Translation::Effect;

// `own` is what the names of one transform's settings start with.

void import_route(Translation& translation, const std::string& regex,
                  const std::string& replacement) {
  const auto from = translation.take(regex);
  const auto to = translation.take(replacement);
  if (!from || !to) return translation.differs("the transform lacks its expression or replacement");
  translation.add("events.routes", fmt::format("{} -> {}", *from, *to));
}

void import_regex_router(Translation& translation, const std::string& own) {
  import_route(translation, own + "regex", own + "replacement");
}

void import_table_router(Translation& translation, const std::string& own) {
  import_route(translation, own + "topic.regex", own + "topic.replacement");
  if (translation.take_word(own + "key.enforce.uniqueness", "true") != "false") {
    translation.remark(Effect::other_output, own + "key.enforce.uniqueness",
                       "keys do not get the field __dbz__physicalTableIdentifier");
  }
  translation.remark(Effect::same_output, own + "type",
                     "schemas, if any, keep each table's own name");
}

void import_unwrap(Translation& translation, const std::string& own) {
  translation.set("output.envelope", "unwrapped");
  // By the older delete.handling.mode and drop.tombstones.
  const Options older_modes{{"drop true", "drop"},
                            {"drop false", "tombstone"},
                            {"none true", "delete-to-tombstone"},
                            {"rewrite true", "rewrite"},
                            {"rewrite false", "rewrite-with-tombstone"}};
  const std::string deletes = translation.take_word(own + "delete.handling.mode", "");
  const std::string drops = translation.take_word(own + "drop.tombstones", "");
  const std::string older =
      (deletes.empty() ? "drop" : deletes) + ' ' + (drops.empty() ? "true" : drops);
  if (const auto mode = translation.take(own + "delete.tombstone.handling.mode")) {
    translation.set("unwrap.deletes", lower_case(*mode));
  } else if (deletes.empty() && drops.empty()) {
    translation.remark(
        Effect::same_output, own + "delete.tombstone.handling.mode",
        R"(not set, so deletes become tombstones; if your older Debezium drops them, set unwrap.deletes = "drop")");
  } else if (older_modes.contains(older)) {
    translation.set("unwrap.deletes", older_modes.at(older));
  } else {
    translation.differs("a delete becomes one tombstone");
  }
  for (const auto& [name, list, prefix] :
       {std::tuple("add.fields", "unwrap.add_fields", "unwrap.field_prefix"),
        {"add.headers", "unwrap.add_headers", "unwrap.header_prefix"}}) {
    for (const std::string& field : translation.take_list(own + name)) translation.add(list, field);
    const std::string prefix_name = own + name + ".prefix";
    const auto text = translation.take(prefix_name);
    if (text || translation.is_empty(prefix_name)) translation.set(prefix, text.value_or(""));
  }
  translation.take(own + "replace.null.with.default");
}

// Without a predicate, the router takes the rows of every table for events.
void import_outbox_tables(Translation& translation, const std::string& own) {
  const auto predicate = translation.take(own + "predicate");
  if (!predicate) return translation.add("outbox.tables", "*.*");
  const std::string its = "predicates." + *predicate;
  const std::string type = class_name(translation.take(its + ".type").value_or(""));
  const std::string pattern = translation.take(its + ".pattern").value_or("");
  const bool negated = translation.take_word(own + "negate", "false") == "true";
  for (const char* dot : {"\\.", "."}) {
    const std::string start = translation.text_of("kafka.topic_prefix") + dot;
    if (type == "TopicNameMatches" && !negated && pattern.starts_with(start) &&
        !pattern.contains('|'))
      return translation.add("outbox.tables", "re:" + pattern.substr(start.size()));
  }
  translation.remark(Effect::other_output, own + "predicate",
                     "name the outbox's tables in outbox.tables");
}

void import_outbox(Translation& translation, const std::string& own) {
  if (!translation.items_of("events.routes").empty())
    translation.differs("events.routes are applied after the outbox, not before it");
  import_outbox_tables(translation, own);
  for (const auto& [name, setting] : {std::pair("route.by.field", "outbox.route_by"),
                                      {"table.field.event.key", "outbox.key"},
                                      {"table.field.event.payload", "outbox.payload"}}) {
    if (const auto field = translation.take(own + name)) translation.set(setting, *field);
  }
  if (auto topic = translation.take(own + "route.topic.replacement")) {
    constexpr std::string_view variable = "${routedByValue}";
    if (const size_t at = topic->find(variable); at != std::string::npos)
      topic->replace(at, variable.size(), "{}");
    if (topic->find('$') != std::string::npos)
      translation.differs("only one ${routedByValue} is replaced");
    translation.set("outbox.topic", *topic);
  }
  translation.put("outbox.headers", "id",
                  translation.take(own + "table.field.event.id").value_or("id"));
  for (const std::string& item : translation.take_list(own + "table.fields.additional.placement")) {
    std::string_view alias = item;
    const std::string column(take_until(alias, ':'));
    if (take_until(alias, ':') == "header") {
      translation.put("outbox.headers", alias.empty() ? column : std::string(alias), column);
    } else {
      translation.differs("a field can go only into a header");
    }
  }
  // The converters decide between these two.
  translation.set("outbox.key_format", "encoded");
  const bool expands = translation.take_word(own + "table.expand.json.payload", "false") == "true";
  translation.set("outbox.payload_format", expands ? "raw" : "encoded");
  if (expands) {
    translation.remark(Effect::same_output, own + "table.expand.json.payload",
                       "the payload is sent as it is stored, with its spaces and null members");
  }
}

}  // namespace

void import_transforms(Translation& translation) {
  const std::map<std::string, void (*)(Translation&, const std::string&)> known{
      {"RegexRouter", import_regex_router},          {"ByLogicalTableRouter", import_table_router},
      {"ToLogicalTopicRouter", import_table_router}, {"ExtractNewRecordState", import_unwrap},
      {"UnwrapFromEnvelope", import_unwrap},         {"EventRouter", import_outbox}};
  Names listed;
  for (const std::string& alias : translation.take_list("transforms")) {
    const std::string own = "transforms." + alias + '.';
    const std::string type = class_name(translation.take(own + "type").value_or("this transform"));
    if (known.contains(type)) {
      known.at(type)(translation, own);
      listed.push_back(own);
    } else {
      translation.remark(Effect::other_output, own + "type",
                         fmt::format("pgsluice lacks {}; a script may do its work", type));
    }
  }
  // Connect ignores the settings of a transform that is not listed.
  for (const std::string& name : translation.untaken("transforms.")) {
    const auto owns = [&](const std::string& own) { return name.starts_with(own); };
    if (std::none_of(listed.begin(), listed.end(), owns)) translation.take(name);
  }
}

}  // namespace pgsluice
