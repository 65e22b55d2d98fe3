#include "encode/debezium/layout.h"

#include "base/bytes.h"

namespace pgsluice {
namespace {

using State = Value::State;

bool fits(int64_t number, Schema::Kind kind) {
  if (kind == Schema::Kind::int16) return std::in_range<int16_t>(number);
  return kind != Schema::Kind::int32 || std::in_range<int32_t>(number);
}

Value value_of(const Field& field, const RowImage& image) {
  constexpr Value unlogged{{}, State::unlogged};
  if (!field.edit)
    return image.row != nullptr ? image.row->values[field.value.value_or(0)] : unlogged;
  if (!image.edited) return unlogged;
  const Edit& edit = image.edits[*field.edit];
  if (edit.action == Edit::Action::set_null) return {{}, State::null};
  const auto bytes = held_edit(edit, field);
  ensure(bytes.has_value(), "a layout fits the edits that it was made for");
  return {bytes.value_or("")};
}

void write_value(Writer& to, const Field& field, const Value& value, std::string_view placeholder) {
  const Conversion& conversion = field.conversion;
  const Schema& schema = conversion.schema;
  switch (value.state) {
    case State::present:
      return conversion.write(to, schema, value.bytes);
    case State::unconverted:
      throw no_utf8_error();
    case State::unlogged:
      if (field.filler) return conversion.write(to, schema, *field.filler);
      break;
    case State::unchanged:
      if (conversion.write_placeholder)
        return conversion.write_placeholder(to, schema, placeholder);
      if (schema.optional) break;
      throw Error(ErrorKind::undeliverable,
                  "the update did not log this NOT NULL value, and its type has no placeholder",
                  "Set output.whole_rows = true, or give the table REPLICA IDENTITY FULL.");
    case State::null:
      break;
  }
  to.null(schema);
}

void write_field(Writer& to, const Field& field, const RowImage& image,
                 std::string_view placeholder) try {
  write_value(to, field, value_of(field, image), placeholder);
} catch (const Error& error) {
  throw error.within("column " + field.column.name);
}

}  // namespace

std::optional<std::string_view> held_edit(const Edit& edit, const Field& field) {
  const Type type = field.column.type;
  if (edit.type == type && type != Type::text) return edit.bytes;
  const bool is_textual = edit.type == Type::text || edit.type == Type::json;
  if (type == Type::text && is_textual && field.conversion.accepts &&
      field.conversion.accepts(edit.bytes))
    return edit.bytes;
  if (edit.type != Type::json) return std::nullopt;

  Buffer& bytes = scratch<Edit>();
  if (type == Type::boolean && (edit.bytes == "true" || edit.bytes == "false")) {
    bytes.append(static_cast<char>(edit.bytes == "true"));
  } else if (type == Type::integer) {
    const auto number = parse_number<int64_t>(edit.bytes);
    if (number && fits(*number, field.conversion.schema.kind)) append_big_endian(bytes, *number);
  } else if (type == Type::real) {
    if (const auto number = parse_number<double>(edit.bytes)) append_big_endian(bytes, *number);
  }
  return bytes.size() > 0 ? std::optional(bytes.view()) : std::nullopt;
}

std::vector<Schema> Layout::key_schemas() const {
  std::vector<Schema> schemas;
  schemas.reserve(key.size());
  for (const size_t index : key) schemas.push_back(fields[index].conversion.schema);
  return schemas;
}

std::vector<Schema> Layout::row_schemas() const {
  std::vector<Schema> schemas;
  schemas.reserve(fields.size());
  for (const Field& each : fields) schemas.push_back(each.conversion.schema);
  return schemas;
}

bool Layout::has_key(const Row* row) const {
  return row != nullptr && !key.empty() && std::ranges::all_of(key, [&](size_t index) {
           return row->values[fields[index].value.value_or(0)].known();
         });
}

void Layout::write_key(Writer& to, const RowImage& image) const {
  for (const size_t index : key) write_field(to, fields[index], image, placeholder);
}

void Layout::write_row(Writer& to, const RowImage& image) const {
  for (const Field& each : fields) write_field(to, each, image, placeholder);
}

}  // namespace pgsluice
