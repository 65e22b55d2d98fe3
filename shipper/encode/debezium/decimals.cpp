// numeric and money.
#include <cmath>
#include <optional>

#include "base/bytes.h"
#include "base/text.h"
#include "encode/debezium/conversion.h"
#include "model/values.h"

namespace pgsluice {
namespace {

using Kind = Schema::Kind;
using Scale = std::optional<size_t>;  // Empty if each value has its own.

struct Decimal {
  std::string_view whole;     // With its sign.
  std::string_view fraction;  // Without zeros at its end.
};

// Empty unless the text is a plain number that loses nothing at that scale.
std::optional<Decimal> parse_decimal(std::string_view text, Scale scale) {
  const auto is_digits = [](std::string_view part) {
    return std::ranges::all_of(part, [](char c) { return c >= '0' && c <= '9'; });
  };
  const std::string_view whole = take_until(text, '.');
  const std::string_view digits = whole.substr(whole.starts_with('-') ? 1 : 0);
  const std::string_view fraction = text.substr(0, text.find_last_not_of('0') + 1);
  if (digits.empty() || !is_digits(digits) || !is_digits(fraction)) return std::nullopt;
  if (scale && fraction.size() > *scale) return std::nullopt;
  return Decimal{whole, fraction};
}

Decimal finite(std::string_view text, Scale scale) {
  if (const auto decimal = parse_decimal(text, scale)) return *decimal;
  throw Error(ErrorKind::undeliverable,
              R"(NaN and infinity have no form under output.decimals = "precise")",
              R"(Debezium would send null. Set output.decimals to "string" or "double", replace )"
              "the value in a script, or set dead_letter.topic.");
}

std::string_view at_scale(const Decimal& decimal, size_t scale) {
  Buffer& text = scratch<Decimal>();
  text.append(decimal.whole);
  if (scale > 0) text.append('.');
  text.append(decimal.fraction);
  for (size_t i = decimal.fraction.size(); i < scale; ++i) text.append('0');
  return text.view();
}

void write_string(Writer& to, const Schema& schema, std::string_view text, Scale scale) {
  if (text == "NaN") return to.text(schema, "NAN");
  if (text == "Infinity") return to.text(schema, "POSITIVE_INFINITY");
  if (text == "-Infinity") return to.text(schema, "NEGATIVE_INFINITY");
  const Decimal decimal = finite(text, scale);
  to.text(schema, scale ? at_scale(decimal, *scale) : text);
}

void write_double(Writer& to, const Schema& schema, std::string_view text) {
  if (const auto number = parse_number<double>(text)) return to.real(schema, *number);
  const Decimal beyond = finite(text, {});
  const double size = beyond.whole.size() > 2 ? HUGE_VAL : 0;
  to.real(schema, text.starts_with('-') ? -size : size);
}

void write_with_scale(Writer& to, const Schema& schema, std::string_view text) {
  const Decimal decimal = finite(text, {});
  to.structure(schema, [&] {
    to.integer(schema.parts[0], static_cast<int64_t>(decimal.fraction.size()));
    to.decimal(schema.parts[1], at_scale(decimal, decimal.fraction.size()));
  });
}

Conversion decimal_conversion(Scale scale, Decimals mode) {
  if (mode == Decimals::real) return {{Kind::float64}, write_double};
  if (mode == Decimals::string) {
    return {{Kind::string}, [scale](Writer& to, const Schema& schema, std::string_view text) {
              write_string(to, schema, text, scale);
            }};
  }
  if (!scale) {
    Schema schema = named(Kind::structure, "io.debezium.data.VariableScaleDecimal",
                          {field("scale", Kind::int32), field("value", Kind::bytes)});
    schema.doc = "Variable scaled decimal";
    return {schema, write_with_scale};
  }
  Schema fixed = named(Kind::bytes, connect_decimal);
  fixed.parameters = {{"scale", std::to_string(*scale)}};
  return {fixed, [scale = *scale](Writer& to, const Schema& schema, std::string_view text) {
            to.decimal(schema, at_scale(finite(text, scale), scale));
          }};
}

}  // namespace

Conversion numeric_conversion(int32_t type_modifier, Decimals mode) {
  Scale scale;
  int32_t precision = 0;
  if (type_modifier >= 4) {
    // Avro wants a scale from 0 to the precision, and PostgreSQL's 11 bits may lie outside that.
    const auto packed = static_cast<uint32_t>(type_modifier - 4);
    const int32_t declared = static_cast<int32_t>((packed & 0x7ffU) ^ 1024U) - 1024;
    precision = std::max(static_cast<int32_t>(packed >> 16U) - std::min(declared, 0), declared);
    scale = std::max(declared, 0);
  }
  Conversion conversion = decimal_conversion(scale, mode);
  if (conversion.schema.name == connect_decimal)
    conversion.schema.parameters.emplace_back(precision_parameter, std::to_string(precision));
  conversion.zero = "0";
  conversion.accepts = [scale](std::string_view text) {
    return parse_decimal(text, scale).has_value();
  };
  return conversion;
}

Conversion money_conversion(const Column& column, Decimals mode) {
  const Conversion decimal = decimal_conversion(column.money_scale, mode);
  return {
      decimal.schema,
      [column, write = decimal.write](Writer& to, const Schema& schema, std::string_view bytes) {
        Buffer& text = scratch<Decimals>();
        append_readable(text, Type::money, column, bytes);
        write(to, schema, text.view());
      },
      held_bytes(Type::money, "0")};
}

}  // namespace pgsluice
