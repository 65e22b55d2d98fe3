#include "encode/connect/avro.h"

#include <fmt/format.h>

#include <array>
#include <set>
#include <utility>

#include "base/bytes.h"
#include "base/json_text.h"
#include "base/text.h"
#include "encode/connect/json.h"

namespace pgsluice {
namespace {

using Kind = Schema::Kind;

// Bytes are given as the characters of the same numbers.
std::string avro_default(const Schema& schema) {
  if (schema.kind != Kind::bytes) return json_default(schema);
  std::string text = "\"";
  for (const char c : std::get<std::string>(schema.default_value))
    text += fmt::format("\\u{:04X}", static_cast<uint8_t>(c));
  return text + '"';
}

std::string_view logical_type_of(const Schema& schema) {
  if (schema.name == connect_decimal) return "decimal";
  if (schema.name == connect_date) return "date";
  if (schema.name == connect_time) return "time-millis";
  return schema.name == connect_timestamp ? "timestamp-millis" : "";
}

std::string properties_of(const Schema& schema) {
  std::string text;
  if (schema.name == connect_decimal) {
    const std::string_view precision = schema.parameter(precision_parameter);
    text += fmt::format(R"(,"scale":{},"precision":{})", schema.parameter("scale"),
                        precision.empty() ? "64" : precision);
  }
  if (!schema.doc.empty()) text += R"(,"connect.doc":)" + json_string(schema.doc);
  if (schema.version != 0) text += fmt::format(R"(,"connect.version":{})", schema.version);
  if (!schema.parameters.empty()) text += R"(,"connect.parameters":)" + json_parameters(schema);
  if (schema.has_default()) text += R"(,"connect.default":)" + avro_default(schema);
  if (!schema.name.empty()) text += R"(,"connect.name":)" + json_string(schema.name);
  if (schema.kind == Kind::int16) text += R"(,"connect.type":"int16")";
  if (const std::string_view logical = logical_type_of(schema); !logical.empty())
    text += fmt::format(R"(,"logicalType":"{}")", logical);
  return text;
}

class SchemaText {
 public:
  // A union's default must be of its first branch.
  std::string of(const Schema& schema, std::string_view outer_space) {
    std::string text = required(schema, outer_space);
    if (!schema.optional) return text;
    return schema.has_default() ? '[' + text + R"(,"null"])" : R"(["null",)" + text + ']';
  }

 private:
  std::string required(const Schema& schema, std::string_view space) {
    constexpr std::array primitives{"boolean", "int",    "int",    "long",
                                    "float",   "double", "string", "bytes"};
    if (schema.kind == Kind::structure) return record(schema, space, properties_of(schema));
    const std::string properties = properties_of(schema);
    if (schema.has_string_keys()) {
      return fmt::format(R"({{"type":"map","values":{}{}}})", of(schema.parts[1], space),
                         properties);
    }
    if (schema.kind == Kind::array || schema.kind == Kind::map) {
      return fmt::format(
          R"({{"type":"array","items":{}{}}})",
          schema.kind == Kind::map ? entry(schema, space) : of(schema.parts[0], space), properties);
    }
    const char* type = primitives.at(std::to_underlying(schema.kind));
    if (properties.empty()) return json_string(type);
    return fmt::format(R"({{"type":"{}"{}}})", type, properties);
  }

  std::string entry(const Schema& map, std::string_view space) {
    return record(named(Kind::structure, "io.confluent.connect.avro.MapEntry",
                        {field("key", map.parts[0]), field("value", map.parts[1])}),
                  space, "");
  }

  std::string record(const Schema& schema, std::string_view outer_space,
                     std::string_view properties) {
    std::vector<std::string> steps;
    for (std::string_view rest = schema.name; !rest.empty();) {
      const std::string_view step = take_until(rest, '.');
      steps.push_back(avro_name(step.empty() ? "_" : step, false));
    }
    const std::string space = fmt::to_string(fmt::join(steps.begin(), steps.end() - 1, "."));
    const std::string full_name = space + '.' + steps.back();
    if (!defined_.insert(full_name).second)
      return json_string(space == outer_space ? steps.back() : full_name);

    std::vector<std::string> fields;
    for (const Schema& part : schema.parts) {
      std::string text = fmt::format(R"({{"name":"{}","type":{})", part.field, of(part, space));
      if (part.has_default() || part.optional)
        text += R"(,"default":)" + (part.has_default() ? avro_default(part) : "null");
      fields.push_back(text + '}');
    }
    return fmt::format(R"({{"type":"record","name":"{}",{}"fields":[{}]{}}})", steps.back(),
                       space == outer_space ? "" : fmt::format(R"("namespace":"{}",)", space),
                       fmt::join(fields, ","), properties);
  }

  std::set<std::string> defined_;
};

}  // namespace

void AvroWriter::null(const Schema& schema) {
  ensure(schema.optional, "only an optional value is null");
  append_long(schema.has_default() ? 1 : 0);
}

void AvroWriter::boolean(const Schema& schema, bool value) {
  choose_branch(schema);
  out().append(static_cast<char>(value));
}

void AvroWriter::integer(const Schema& schema, int64_t value) {
  choose_branch(schema);
  append_long(value);
}

void AvroWriter::real(const Schema& schema, double value) {
  choose_branch(schema);
  if (schema.kind == Kind::float32) return append_little_endian(out(), static_cast<float>(value));
  append_little_endian(out(), value);
}

void AvroWriter::bytes(const Schema& schema, std::string_view value) {
  choose_branch(schema);
  key(value);
}

// An array or map is one block of items, if it has any, and then an empty block.
void AvroWriter::open(const Schema& schema, size_t items) {
  choose_branch(schema);
  if (items > 0) append_long(static_cast<int64_t>(items));
}

void AvroWriter::close(const Schema& schema) {
  if (schema.kind == Kind::array || schema.kind == Kind::map) append_long(0);
}

void AvroWriter::key(std::string_view key) {
  append_long(static_cast<int64_t>(key.size()));
  out().append(key);
}

void AvroWriter::choose_branch(const Schema& schema) {
  if (schema.optional) append_long(schema.has_default() ? 0 : 1);
}

void AvroWriter::append_long(int64_t value) {
  const auto doubled = static_cast<uint64_t>(value) << 1U;
  uint64_t zigzag = value < 0 ? ~doubled : doubled;
  for (; zigzag >= 0x80; zigzag >>= 7U) out().append(static_cast<char>(zigzag | 0x80U));
  out().append(static_cast<char>(zigzag));
}

std::string avro_schema(const Schema& schema) { return SchemaText().of(schema, ""); }

}  // namespace pgsluice
