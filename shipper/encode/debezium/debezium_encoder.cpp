#include "encode/debezium/debezium_encoder.h"

#include <fmt/core.h>

#include <set>

#include "encode/connect/json.h"
#include "encode/debezium/additions.h"
#include "encode/debezium/layouts.h"
#include "encode/record_encoder.h"
#include "model/headers.h"
#include "model/topic_name.h"

namespace pgsluice {
namespace {

using Kind = Schema::Kind;

constexpr std::string_view unchanged_header = "pgsluice.unchanged";

void refuse_repeated_names(const std::vector<Schema>& fields) {
  std::set<std::string_view> names;
  for (const Schema& each : fields) {
    if (names.insert(each.field).second) continue;
    throw Error(ErrorKind::undeliverable,
                fmt::format("two fields of the record would be named {}", each.field),
                "Exclude or rename one. In a name for Avro, other characters become underscores.");
  }
}

class DebeziumEncoder final : public RecordEncoder {
 public:
  DebeziumEncoder(const Config& config, std::string_view database, const Query& query)
      : RecordEncoder(config, database),
        output_(config.output),
        prefix_(config.kafka.topic_prefix),
        layouts_(output_, query),
        added_fields_("unwrap.add_fields", output_.unwrap.add_fields, output_.unwrap.field_prefix,
                      output_.encoding == Encoding::avro),
        added_headers_("unwrap.add_headers", output_.unwrap.add_headers,
                       output_.unwrap.header_prefix, false),
        unwraps_(output_.envelope == Envelope::unwrapped),
        rewrites_(output_.unwrap.deletes == Deletes::rewrite ||
                  output_.unwrap.deletes == Deletes::rewrite_with_tombstone) {}

  Encoded event(Buffer& out, const Event& event) override {
    const Change& change = event.change;
    if (change.op == Op::message) return message(out, event);
    const bool deletes = change.op == Op::remove;
    if (unwraps_ &&
        (change.op == Op::truncate || (deletes && output_.unwrap.deletes == Deletes::drop)))
      return {.has_record = false};

    metadata().describe(event);
    Encoded encoded;
    encoded.headers = out.slice([&] { append_other_key(out, event); });
    Layout& layout = layouts_.of(change, event.edits);
    encoded.headers.size += out.slice([&] {
                                 append_unchanged(out, layout, change.after);
                                 added_headers_.append_headers(out, metadata());
                               })
                                .size;
    if (layout.has_key(change.row())) encoded.key = append_key(out, layout, event);
    encoded.value = deletes && unwraps_ && !rewrites_ ? append_no_row(out, layout, event)
                                                      : append_value(out, layout, event);
    // Debezium follows even a delete with no key, as long as it has a row.
    encoded.has_tombstone =
        deletes && output_.tombstones &&
        (encoded.key || (layout.key.empty() && change.before != nullptr)) &&
        (!unwraps_ || output_.unwrap.deletes == Deletes::rewrite_with_tombstone);
    return encoded;
  }

 private:
  // It is named for the table's usual topic, wherever the record goes.
  Schema structure(const Table& table, std::string_view role, std::vector<Schema> fields) const {
    refuse_repeated_names(fields);
    std::string name = fmt::format("{}.{}", default_topic(prefix_, table.name), role);
    if (output_.schema_names == Naming::avro || output_.uses(Encoding::avro))
      name = avro_name(name, true);
    return {.kind = Kind::structure, .name = std::move(name), .parts = std::move(fields)};
  }

  void write_key(Writer& to, const Layout& layout, const Event& event) const {
    to.structure(record_, [&] { layout.write_key(to, {event.change.row(), event.edits}); });
  }

  Slice append_key(Buffer& out, Layout& layout, const Event& event) {
    if (!layout.key_form)
      layout.key_form = keys().form_of(structure(*event.change.table, "Key", layout.key_schemas()));
    return keys().append(out, *layout.key_form, event.topic,
                         [&](Writer& to) { write_key(to, layout, event); });
  }

  void append_other_key(Buffer& out, const Event& event) {
    const Event* other = event.other_half;
    if (other == nullptr) return;
    const Layout& layout = layouts_.of(other->change, other->edits);
    if (!layout.has_key(other->change.row())) return;
    Buffer& key = scratch<DebeziumEncoder>();
    header_writer_.append(key, [&](Writer& to) { write_key(to, layout, *other); });
    append_header(out, other_key_header(event), key.view());
  }

  static void append_unchanged(Buffer& out, const Layout& layout, const Row* row) {
    if (row == nullptr) return;
    for (const Field& each : layout.fields) {
      if (Layout::hides_unchanged(each, *row))
        append_header(out, unchanged_header, each.conversion.schema.field);
    }
  }

  // What ExtractNewRecordState makes of a delete's missing `after`. JsonConverter spells it out.
  std::optional<Slice> append_no_row(Buffer& out, Layout& layout, const Event& event) {
    if (output_.unwrap.deletes == Deletes::delete_to_tombstone ||
        output_.encoding == Encoding::avro)
      return std::nullopt;
    if (!layout.null_form) {
      layout.null_form =
          values().form_of(nullable(structure(*event.change.table, "Value", layout.row_schemas())));
    }
    return values().append(out, *layout.null_form, event.topic,
                           [&](Writer& to) { to.null(record_); });
  }

  Slice append_value(Buffer& out, Layout& layout, const Event& event) {
    const bool enveloped = output_.envelope == Envelope::debezium;
    if (!layout.value_form) {
      const Table& table = *event.change.table;
      layout.value_form =
          values().form_of(enveloped ? envelope_schema(layout, table) : row_schema(layout, table));
    }
    return values().append(out, *layout.value_form, event.topic, [&](Writer& to) {
      to.structure(record_, [&] {
        enveloped ? write_envelope(to, layout, event) : write_row(to, layout, event);
      });
    });
  }

  Schema envelope_schema(const Layout& layout, const Table& table) const {
    const Schema row = nullable(structure(table, "Value", layout.row_schemas()));
    std::vector<Schema> fields{field("before", row), field("after", row), Metadata::source_schema(),
                               Metadata::transaction_schema()};
    std::ranges::copy(Metadata::ending_schema().parts, std::back_inserter(fields));
    Schema schema = structure(table, "Envelope", std::move(fields));
    schema.version = 2;
    return schema;
  }

  void write_envelope(Writer& to, const Layout& layout, const Event& event) {
    const auto write = [&](const Schema& schema, const RowImage& image) {
      if (image.row == nullptr) return to.null(schema);
      to.structure(schema, [&] { layout.write_row(to, image); });
    };
    const Change& change = event.change;
    write(before_, {change.before, event.edits, change.op == Op::remove});
    write(after_, {change.after, event.edits});
    metadata().write_source(to);
    metadata().write_transaction(to);
    metadata().write_ending(to);
  }

  Schema row_schema(const Layout& layout, const Table& table) const {
    std::vector<Schema> fields = layout.row_schemas();
    if (!unwraps_) fields.insert(fields.end(), {op_, table_});
    if (rewrites_) fields.push_back(deleted_);
    added_fields_.add_schemas(fields);
    return structure(table, "Value", std::move(fields));
  }

  void write_row(Writer& to, const Layout& layout, const Event& event) {
    const Change& change = event.change;
    layout.write_row(to, {change.row(), event.edits});
    if (!unwraps_) {
      const char letter = letter_of(change);
      Buffer& name = scratch<DebeziumEncoder>();
      name.append(change.table->name.schema);
      name.append('.');
      name.append(change.table->name.name);
      to.text(op_, {&letter, 1});
      to.text(table_, name.view());
    }
    if (rewrites_) to.text(deleted_, change.op == Op::remove ? "true" : "false");
    added_fields_.write_fields(to, metadata());
  }

  OutputConfig output_;
  std::string prefix_;
  Layouts layouts_;
  Additions added_fields_;
  Additions added_headers_;
  bool unwraps_;
  bool rewrites_;
  HeaderWriter header_writer_;
  // A writer needs no more of a structure's schema than this.
  Schema record_{Kind::structure};
  Schema before_ = nullable(field("before", record_));
  Schema after_ = nullable(field("after", record_));
  Schema op_ = field("__op", Kind::string);
  Schema table_ = field("__table", Kind::string);
  Schema deleted_ = nullable(field("__deleted", Kind::string));
};

}  // namespace

std::unique_ptr<Encoder> make_debezium_encoder(const Config& config, std::string_view database,
                                               const Query& query) {
  return std::make_unique<DebeziumEncoder>(config, database, query);
}

}  // namespace pgsluice
