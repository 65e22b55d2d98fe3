#include "encode/debezium/defaults.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "encode/debezium/oids.h"

namespace pgsluice {
namespace {

// Keeps a scalar. A default that is a structure stays empty, as Connect cannot have one.
class DatumWriter final : public Writer {
 public:
  explicit DatumWriter(Datum& datum) : Writer(Encoding::json), datum_(datum) {}

  void null(const Schema& /*schema*/) override {}
  void boolean(const Schema& /*schema*/, bool value) override { datum_ = value; }
  void integer(const Schema& /*schema*/, int64_t value) override { datum_ = value; }
  void real(const Schema& /*schema*/, double value) override { datum_ = value; }
  void text(const Schema& /*schema*/, std::string_view value) override {
    datum_ = std::string(value);
  }
  void bytes(const Schema& schema, std::string_view value) override { text(schema, value); }
  void open(const Schema& /*schema*/, size_t /*items*/) override {}
  void close(const Schema& /*schema*/) override { datum_ = {}; }
  void key(std::string_view /*key*/) override {}

 private:
  Datum& datum_;
};

// What stands for a function's result. Null for the types whose defaults Debezium ignores.
const char* stand_in_for(const Column& column) {
  switch (column.type) {
    case Type::boolean:
      return "false";
    case Type::integer:
    case Type::real:
      return "0";
    case Type::json:
      return "{}";
    case Type::uuid:
      return "00000000-0000-0000-0000-000000000000";
    case Type::date:
    case Type::timestamp:
    case Type::timestamptz:
      return "1970-01-01 00:00:00";
    default:
      break;
  }
  switch (column.type_oid) {
    case oid::text:
    case oid::varchar:
    case oid::bpchar:
    case oid::xml:
      return "";
    case oid::numeric:
      return "0.0";
    case oid::bit:
    case oid::varbit:
      return "0";
    case oid::time:
      return "00:00:00";
    case oid::interval:
      return "PT0S";
    default:
      return nullptr;
  }
}

bool is_computed(std::string_view expression) {
  const std::string word = lower_case(expression);
  for (const char* now :
       {"current_timestamp", "current_time", "current_date", "localtime", "localtimestamp"}) {
    if (word == now) return true;
  }
  if (expression.starts_with('(')) expression.remove_prefix(1);
  const auto* const end = std::ranges::find_if_not(
      expression, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; });
  return end != expression.begin() && end != expression.end() && *end == '(';
}

// What the first quotes hold, or else all of it.
std::string literal_in(std::string_view expression) {
  if (!expression.contains('\'')) return std::string(expression);
  take_until(expression, '\'');
  std::string text(take_until(expression, '\''));
  while (expression.starts_with('\'')) {
    expression.remove_prefix(1);
    text += '\'' + std::string(take_until(expression, '\''));
  }
  return text;
}

std::optional<std::string> text_of(const Column& column, bool is_enum,
                                   std::string_view expression) {
  if (expression.empty() || expression.starts_with("NULL::")) return std::nullopt;
  if (is_enum)
    return expression.starts_with('\'') ? std::optional(literal_in(expression)) : std::nullopt;
  const char* stand_in = stand_in_for(column);
  if (stand_in == nullptr) return std::nullopt;
  std::string text = is_computed(expression) ? stand_in : literal_in(expression);
  if (column.type == Type::boolean) return text == "true" ? "t" : "f";
  return text;
}

}  // namespace

std::optional<Default> default_of(const Column& column, bool is_enum, const Conversion& conversion,
                                  std::string_view expression) {
  const std::optional<std::string> text = text_of(column, is_enum, expression);
  if (!text) return std::nullopt;
  Default found;
  try {
    found.bytes = held_bytes(column.type, *text);
    DatumWriter writer(found.datum);
    conversion.write(writer, conversion.schema, found.bytes);
  } catch (const Error&) {
    return std::nullopt;  // An expression such as (1 + 2) is not a value of the type.
  }
  return found.datum.index() == 0 ? std::nullopt : std::optional(found);
}

}  // namespace pgsluice
