#include "encode/record_encoder.h"

#include "encode/reports.h"

namespace pgsluice {
namespace {

using Kind = Schema::Kind;

Schema common(std::string_view name, std::vector<Schema> fields) {
  return named(Kind::structure, "io.debezium.connector.common." + std::string(name),
               std::move(fields));
}

Schema of_postgres(std::string_view name, std::vector<Schema> fields) {
  return named(Kind::structure, "io.debezium.connector.postgresql." + std::string(name),
               std::move(fields));
}

Schema transaction_value() {
  const Schema count =
      named(Kind::structure, "event.collection",
            {field("data_collection", Kind::string), field("event_count", Kind::int64)});
  return common("TransactionMetadataValue",
                {field("status", Kind::string), field("id", Kind::string),
                 nullable(field("event_count", Kind::int64)),
                 field("data_collections", nullable(array_of(nullable(count)))),
                 field("ts_ms", Kind::int64)});
}

Schema message_prefix() { return nullable(field("prefix", Kind::string)); }

Schema message_value(const Schema& content) {
  const std::vector<Schema>& ending = Metadata::ending_schema().parts;
  return of_postgres(
      "MessageValue",
      {ending[0], ending[1], Metadata::source_schema(), Metadata::transaction_schema(),
       field("message",
             of_postgres("Message", {message_prefix(), nullable(field("content", content))}))});
}

}  // namespace

RecordEncoder::RecordEncoder(const Config& config, std::string_view database)
    : name_(config.kafka.topic_prefix),
      metadata_(name_, database),
      keys_(config.output.key_encoding, config.registry, "key"),
      values_(config.output.encoding, config.registry, "value"),
      content_(binary_conversion(config.output.binary)),
      heartbeat_(notice(common("ServerNameKey", {field("serverName", Kind::string)}),
                        common("Heartbeat", {field("ts_ms", Kind::int64)}))),
      transaction_(notice(common("TransactionMetadataKey", {field("id", Kind::string)}),
                          transaction_value())),
      message_(
          notice(of_postgres("MessageKey", {message_prefix()}), message_value(content_.schema))),
      lone_key_(keys_.form_of({})),
      lone_value_(values_.form_of({})) {}

RecordEncoder::Notice RecordEncoder::notice(Schema key, Schema value) const {
  Form key_form = keys_.form_of(key);
  Form value_form = values_.form_of(value);
  return {std::move(key), std::move(value), std::move(key_form), std::move(value_form)};
}

template <class Fields>
Encoded RecordEncoder::append(Buffer& out, Notice& notice, std::string_view topic,
                              std::string_view key, const Fields& fields) {
  return {keys_.append(out, notice.key_form, topic,
                       [&](Writer& to) {
                         to.structure(notice.key, [&] { to.text(notice.key.parts[0], key); });
                       }),
          values_.append(out, notice.value_form, topic, [&](Writer& to) {
            to.structure(notice.value, [&] { fields(to, notice.value.parts); });
          })};
}

Encoded RecordEncoder::heartbeat(Buffer& out, std::string_view topic) {
  return append(out, heartbeat_, topic, name_, [&](Writer& to, const std::vector<Schema>& parts) {
    to.integer(parts[0], metadata_.now_ms());
  });
}

Encoded RecordEncoder::transaction(Buffer& out, std::string_view topic,
                                   const TransactionTally& tally) {
  id_.clear();
  append_transaction_id(id_, tally.commit);
  table_order_.clear();
  for (const auto& [table, events] : tally.tables) {
    table_order_.emplace_back(hash_map_bucket(java_hash(table), tally.tables.size()),
                              table_order_.size());
  }
  std::sort(table_order_.begin(), table_order_.end());

  const auto write_tables = [&](Writer& to, const Schema& count) {
    for (const auto& [bucket, index] : table_order_) {
      const auto& table = tally.tables[index];
      to.structure(count, [&] {
        to.text(count.parts[0], table.first);
        to.integer(count.parts[1], static_cast<int64_t>(table.second));
      });
    }
  };
  return append(
      out, transaction_, topic, id_.view(), [&](Writer& to, const std::vector<Schema>& parts) {
        to.text(parts[0], tally.events == 0 ? "BEGIN" : "END");
        to.text(parts[1], id_.view());
        if (tally.events == 0) {
          to.null(parts[2]);
          to.null(parts[3]);
        } else {
          to.integer(parts[2], static_cast<int64_t>(tally.events));
          to.nest(parts[3], tally.tables.size(), [&] { write_tables(to, parts[3].parts[0]); });
        }
        to.integer(parts[4], tally.commit.time_us / 1000);
      });
}

Encoded RecordEncoder::message(Buffer& out, const Event& event) {
  ensure(event.edits.empty(), "no script edits a logical message");
  const std::span<const Value> row = event.change.after->values;
  if (row[0].state != Value::State::present) throw no_utf8_error().within("the message's prefix");
  metadata_.describe(event);
  return append(out, message_, event.topic, row[0].bytes,
                [&](Writer& to, const std::vector<Schema>& parts) {
                  to.text(parts[0], "m");
                  to.integer(parts[1], metadata_.now_ms());
                  metadata_.write_source(to);
                  metadata_.write_transaction(to);
                  to.structure(parts[4], [&] {
                    to.text(parts[4].parts[0], row[0].bytes);
                    content_.write(to, parts[4].parts[1], row[1].bytes);
                  });
                });
}

void RecordEncoder::lone_text(Buffer& out, std::string_view topic, Part part,
                              std::string_view text) {
  const auto write = [&](Writer& to) { to.text({}, text); };
  if (part == Part::key) {
    keys_.append(out, lone_key_, topic, write);
  } else {
    values_.append(out, lone_value_, topic, write);
  }
}

Encoded RecordEncoder::description(Buffer& out, const Table& table) {
  return encode_description(out, table);
}

Encoded RecordEncoder::dead_letter(Buffer& out, const Change& change, std::string_view cause,
                                   DeadLetterContent content) {
  return encode_dead_letter(out, readable_rows_, change, cause, content);
}

}  // namespace pgsluice
