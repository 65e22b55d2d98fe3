// A value's text, and arrays of it, on their way to JSON. The first byte chooses the type.
#include "model/values.h"

#include "base/bytes.h"
#include "encode/readable_json.h"
#include "target.h"

namespace pgsluice::fuzz {
namespace {

constexpr unsigned type_count = static_cast<unsigned>(Type::bytea) + 1;
constexpr unsigned array_bit = 0x80;

std::string seed(Type type, const std::string& text, bool array = false) {
  return static_cast<char>(static_cast<unsigned>(type) | (array ? array_bit : 0)) + text;
}

void run(std::string_view input) {
  if (input.empty()) return;
  const auto choice = static_cast<unsigned char>(input.front());
  const std::string_view text = input.substr(1);
  Column column;
  column.element_type = static_cast<Type>((choice & ~array_bit) % type_count);
  if (column.element_type == Type::array) return;
  column.type = (choice & array_bit) != 0 ? Type::array : column.element_type;

  Buffer held;
  append_from_text(held, column.type, text);
  Buffer json;
  ReadableJson().append(json, column, {held.view()});
  // These pass through as the server wrote them.
  const bool trusted =
      column.type == Type::array || column.type == Type::json || column.type == Type::timetz;
  require(trusted || (column.type == Type::text && !is_utf8(text)) || is_json(json.view()),
          "a value becomes JSON");
}

}  // namespace

Target values() {
  return {
      run,
      {seed(Type::text, "a \"b\"\n"), seed(Type::real, "-1.5e300"), seed(Type::integer, "-7"),
       seed(Type::money, "($1,234.50)"), seed(Type::date, "4713-01-01 BC"),
       seed(Type::timestamptz, "294276-12-31 23:59:59.999999+00"), seed(Type::bytea, "\\x00ff"),
       seed(Type::timetz, "12:00:00+02"), seed(Type::uuid, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
       seed(Type::text, R"({{"a\"b",NULL},{c,""}})", true),
       seed(Type::timestamp, R"({"2024-02-29 01:02:03.5",infinity})", true)}};
}

}  // namespace pgsluice::fuzz
