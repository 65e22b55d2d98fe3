#include "encode/connect/json.h"

#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cmath>
#include <utility>

#include "base/bytes.h"
#include "base/json_text.h"

namespace pgsluice {
namespace {

using Kind = Schema::Kind;

bool is_object(const Schema& schema) {
  return schema.kind == Kind::structure || schema.has_string_keys();
}

std::string quoted(std::string_view text) {
  Buffer out;
  append_jackson_string(out, text);
  return std::string(out.view());
}

// Java picks the form by the value, not by its type.
void append_java_date(Buffer& out, std::chrono::milliseconds since_1970) {
  using namespace std::chrono;
  const auto day = floor<days>(since_1970);
  const bool has_date = day.count() > 0;
  if (has_date) {
    const year_month_day date{sys_days(day)};
    out.commit(fmt::format_to(out.reserve(sizeof "-32767-12-31"), "{:04}-{:02}-{:02}",
                              int{date.year()}, unsigned{date.month()}, unsigned{date.day()}));
    if (since_1970 == day) return;
    out.append('T');
  }
  const hh_mm_ss time(since_1970 - day);
  out.commit(fmt::format_to(out.reserve(sizeof "23:59:59.999Z"), "{:02}:{:02}:{:02}.{:03}Z",
                            time.hours().count(), time.minutes().count(), time.seconds().count(),
                            time.subseconds().count()));
}

// As BigDecimal.toString, which takes an exponent for what is below a millionth.
void append_java_decimal(Buffer& out, std::string_view digits) {
  const size_t point = digits.find('.');
  const size_t first = std::min(digits.find_first_not_of("-0."), digits.size() - 1);
  if (point == std::string_view::npos || first <= point + 6) return out.append(digits);
  if (digits.starts_with('-')) out.append('-');
  out.append(digits[first]);
  if (first + 1 < digits.size()) out.append('.');
  out.append(digits.substr(first + 1));
  out.append("E-");
  out.append_number(first - point);
}

}  // namespace

void JsonWriter::null(const Schema& schema) {
  member(schema, [&] { out().append("null"); });
}

void JsonWriter::boolean(const Schema& schema, bool value) {
  member(schema, [&] { out().append(value ? "true" : "false"); });
}

void JsonWriter::integer(const Schema& schema, int64_t value) {
  member(schema, [&] { out().append_number(value); });
}

void JsonWriter::real(const Schema& schema, double value) {
  member(schema, [&] {
    const std::string_view quote = std::isfinite(value) ? "" : "\"";
    out().append(quote);
    append_java_real(out(), value, schema.kind == Kind::float32);
    out().append(quote);
  });
}

void JsonWriter::text(const Schema& schema, std::string_view value) {
  member(schema, [&] { append_jackson_string(out(), value); });
}

void JsonWriter::bytes(const Schema& schema, std::string_view value) {
  member(schema, [&] { append_base64_string(out(), value); });
}

void JsonWriter::open(const Schema& schema, size_t /*items*/) {
  out().append(schema.label);
  out().append(is_object(schema) ? '{' : '[');
}

void JsonWriter::close(const Schema& schema) {
  close_object(out(), is_object(schema) ? '}' : ']');
  out().append(',');
}

void JsonWriter::key(std::string_view key) {
  append_jackson_string(out(), key);
  out().append(':');
}

void HeaderWriter::integer(const Schema& schema, int64_t value) {
  using namespace std::chrono;
  if (schema.name == connect_date) {
    member(schema, [&] { append_java_date(out(), days(value)); });
  } else if (schema.name == connect_time || schema.name == connect_timestamp) {
    member(schema, [&] { append_java_date(out(), milliseconds(value)); });
  } else {
    JsonWriter::integer(schema, value);
  }
}

void HeaderWriter::real(const Schema& schema, double value) {
  member(schema, [&] { append_java_real(out(), value, schema.kind == Kind::float32); });
}

void HeaderWriter::text(const Schema& schema, std::string_view value) {
  member(schema, [&] {
    out().append('"');
    for (const char c : value) {
      if (c == '"' || c == '\\') out().append('\\');
      out().append(c);
    }
    out().append('"');
  });
}

void HeaderWriter::decimal(const Schema& schema, std::string_view digits) {
  if (schema.name != connect_decimal) return JsonWriter::decimal(schema, digits);
  member(schema, [&] { append_java_decimal(out(), digits); });
}

std::string json_parameters(const Schema& schema) {
  std::vector<std::string> members;
  members.reserve(schema.parameters.size());
  for (const auto& [key, value] : schema.parameters)
    members.push_back(quoted(key) + ':' + quoted(value));
  return fmt::format("{{{}}}", fmt::join(members, ","));
}

std::string json_default(const Schema& schema) {
  Buffer out;
  const Schema bare{schema.kind};
  JsonWriter(Encoding::json).append(out, [&](Writer& to) {
    const Datum& value = schema.default_value;
    if (const auto* flag = std::get_if<bool>(&value)) return to.boolean(bare, *flag);
    if (const auto* whole = std::get_if<int64_t>(&value)) return to.integer(bare, *whole);
    if (const auto* number = std::get_if<double>(&value)) return to.real(bare, *number);
    if (schema.kind == Kind::bytes) return to.bytes(bare, std::get<std::string>(value));
    to.text(bare, std::get<std::string>(value));
  });
  return std::string(out.view());
}

std::string json_schema(const Schema& schema) {
  constexpr std::array types{"boolean", "int16", "int32", "int64", "float", "double",
                             "string",  "bytes", "array", "map",   "struct"};
  std::vector<std::string> parts;
  parts.reserve(schema.parts.size());
  for (const Schema& part : schema.parts) parts.push_back(json_schema(part));

  std::string text = fmt::format(R"({{"type":"{}")", types.at(std::to_underlying(schema.kind)));
  if (schema.kind == Kind::array) text += R"(,"items":)" + parts[0];
  if (schema.kind == Kind::map) text += R"(,"keys":)" + parts[0] + R"(,"values":)" + parts[1];
  if (schema.kind == Kind::structure)
    text += fmt::format(R"(,"fields":[{}])", fmt::join(parts, ","));
  text += fmt::format(R"(,"optional":{})", schema.optional);
  if (!schema.name.empty()) text += R"(,"name":)" + quoted(schema.name);
  if (schema.version != 0) text += fmt::format(R"(,"version":{})", schema.version);
  if (!schema.doc.empty()) text += R"(,"doc":)" + quoted(schema.doc);
  if (!schema.parameters.empty()) text += R"(,"parameters":)" + json_parameters(schema);
  if (schema.has_default()) text += R"(,"default":)" + json_default(schema);
  if (!schema.label.empty()) text += R"(,"field":)" + quoted(schema.field);
  return text + '}';
}

}  // namespace pgsluice
