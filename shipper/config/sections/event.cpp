#include "config/settings.h"

namespace pgsluice {

std::vector<Setting> event_settings(Config& config) {
  using namespace target;
  ColumnsConfig& columns = config.columns;
  EventsConfig& events = config.events;
  OutboxConfig& outbox = config.outbox;
  return {
      {"columns.key", List{&columns.key, true}, "",
       "Patterns of schema.table.column that make up a table's key, in place of its own."},
      {"columns.mask", Map{&columns.mask, '.'}, "",
       "For each pattern of schema.table.column, how many asterisks replace the value."},
      {"columns.truncate", Map{&columns.truncate, '.'}, "",
       "For each pattern of schema.table.column, how many characters of the value are kept."},
      {"columns.hash", Map{&columns.hash, '.'}, "",
       "For each pattern of schema.table.column, ALGORITHM:SALT, such as SHA-256:pepper."},

      {"events.routes", List{&events.routes, true}, "",
       "Rules of the form REGEX -> REPLACEMENT that rename topics, applied in turn."},
      {"events.skip", List{&events.skip}, "", "Any of insert, update and delete, to leave out."},
      {"events.truncates", one_of(events.truncates, {"auto", "send", "skip"}), "auto",
       "Whether truncates are sent. auto sends them unless output.values is debezium."},
      {"events.transactions", &events.transactions, "false",
       "Send a record at each transaction's begin and end, and number its rows."},
      {"events.transaction_topic", &events.transaction_topic, "",
       "Where those go; prefix.transaction unless set."},
      {"events.include_messages", List{&events.include_messages, true}, "",
       "Patterns of the prefixes of logical messages to send to prefix.message."},
      {"events.exclude_messages", List{&events.exclude_messages, true}, "",
       "Patterns of prefixes to leave out. They win over include_messages."},

      {"heartbeat.interval_ms", between(config.heartbeat.interval, 0, day_ms), "0",
       "How often to send a heartbeat; 0 is never. The slot advances without one."},
      {"heartbeat.topic", &config.heartbeat.topic, "",
       "Where heartbeats go; __debezium-heartbeat.prefix unless set."},
      {"heartbeat.query", &config.heartbeat.query, "", "SQL to run with each heartbeat."},

      {"outbox.tables", List{&outbox.tables, true}, "",
       "Patterns of included tables whose inserts are outbox events."},
      {"outbox.messages", List{&outbox.messages, true}, "",
       "Patterns of the prefixes of logical messages that hold an outbox event as JSON."},
      {"outbox.topic", &outbox.topic, "outbox.event.{}",
       "An event's topic. {} stands for the value of route_by."},
      {"outbox.route_by", &outbox.route_by, "aggregatetype", "The field that chooses the topic."},
      {"outbox.key", &outbox.key, "aggregateid", "The field that becomes the key."},
      {"outbox.payload", &outbox.payload, "payload", "The field that becomes the value."},
      {"outbox.headers", Map{&outbox.headers, '_'}, "",
       "For each header, the field that fills it. Unless set, the header id holds the field id."},
      {"outbox.key_format", one_of(outbox.key_format, {"raw", "encoded"}), "raw",
       "raw is the field's own text or bytes. encoded follows output.encoding."},
      {"outbox.payload_format", one_of(outbox.payload_format, {"raw", "encoded"}), "raw",
       "The same, for the payload."},

      {"dead_letter.topic", &config.dead_letter.topic, "",
       "Where to report a change that cannot be delivered, instead of stopping."},
      {"dead_letter.content", one_of(config.dead_letter.content, {"none", "key", "row"}), "none",
       "The values that a dead letter holds. They have not passed through the script."},
  };
}

}  // namespace pgsluice
