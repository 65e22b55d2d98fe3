#include "encode/readable_json.h"

#include <cmath>

#include "base/bytes.h"
#include "base/json_text.h"
#include "model/values.h"

namespace pgsluice {
namespace {

template <class Real>
void append_real(Buffer& out, Real number) {
  if (std::isfinite(number)) [[likely]]
    return out.append_number(number);
  if (std::isnan(number)) return out.append(R"("NaN")");
  out.append(number > 0 ? R"("Infinity")" : R"("-Infinity")");
}

}  // namespace

void ReadableJson::append(Buffer& out, const Column& column, const Value& value) {
  if (value.state == Value::State::present) [[likely]]
    return append(out, column.type, column, value.bytes);
  if (value.state == Value::State::null) return out.append("null");
  out.append(R"({"base64":)");
  append_base64_string(out, value.bytes);
  out.append('}');
}

void ReadableJson::append(Buffer& out, Type type, const Column& column, std::string_view bytes) {
  switch (type) {
    case Type::text:
      return append_json_string(out, bytes);
    case Type::json:
      return out.append(bytes);
    case Type::array:
      return append_array(out, column, bytes);
    case Type::boolean:
      return out.append(read_big_endian<uint8_t>(bytes) != 0 ? "true" : "false");
    case Type::integer:
    case Type::oid:
      return out.append_number(integer_of(type, bytes));
    case Type::real:
      if (bytes.size() == sizeof(float)) return append_real(out, read_big_endian<float>(bytes));
      return append_real(out, read_big_endian<double>(bytes));
    case Type::bytea:
      return append_base64_string(out, bytes);
    default:
      out.append('"');
      append_readable(out, type, column, bytes);
      out.append('"');
  }
}

void ReadableJson::append_array(Buffer& out, const Column& column, std::string_view literal) {
  // Nested arrays would lose bounds that do not start at 1, which come before the first brace.
  if (!literal.starts_with('{')) return append_json_string(out, literal);
  // The server's digits are JSON as they stand. Only NaN and the infinities end in a letter.
  const bool of_numbers = column.element_type == Type::integer || column.element_type == Type::real;
  const Type type = of_numbers ? Type::text : column.element_type;
  arrays_.read(
      literal, type, column.element_delimiter,
      [&](ArrayReader::Mark mark) { out.append("[],"[mark]); },
      [&](std::optional<std::string_view> element) {
        if (!element) return out.append("null");
        if (of_numbers && !element->empty() && element->back() <= '9') return out.append(*element);
        append(out, type, column, *element);
      });
}

}  // namespace pgsluice
