#include "encode/debezium/conversion.h"

#include <fmt/format.h>

#include <optional>

#include "encode/debezium/oids.h"
#include "model/values.h"

namespace pgsluice {
namespace {

using Kind = Schema::Kind;

Conversion named_text(std::string_view name) {
  return text_conversion(named(Kind::string, "io.debezium.data." + std::string(name)));
}

std::optional<Conversion> of_user_type(const UserType& type, const OutputConfig& output) {
  if (type.is_enum) {
    Conversion conversion = named_text("Enum");
    conversion.schema.parameters = {{"allowed", fmt::to_string(fmt::join(type.labels, ","))}};
    return conversion;
  }
  if (type.name == "citext" || type.name == "isbn") return text_conversion();
  if (type.name == "ltree") return named_text("Ltree");
  if (type.name == "hstore") return hstore_conversion(output.hstore);
  if (type.name == "geometry") return postgis_conversion(false);
  if (type.name == "geography") return postgis_conversion(true);
  if (type.name == "vector") return vector_conversion(Kind::float64);
  if (type.name == "halfvec") return vector_conversion(Kind::float32);
  if (type.name == "sparsevec") return sparse_vector_conversion();
  return std::nullopt;
}

int32_t precision_of(const Column& column) {
  return column.type_modifier < 0 ? 6 : column.type_modifier;
}

// For the types that the model holds as text.
std::optional<Conversion> of_built_in(const Column& column, const OutputConfig& output) {
  switch (column.type_oid) {
    case oid::numeric:
      return numeric_conversion(column.type_modifier, output.decimals);
    case oid::time:
      return time_conversion(precision_of(column), output.times);
    case oid::interval:
      return interval_conversion(output.intervals);
    case oid::bit:
    case oid::varbit:
      return bits_conversion(column.type_modifier);
    case oid::xml:
      return named_text("Xml");
    case oid::tsvector:
      return named_text("Tsvector");
    case oid::point:
      return point_conversion();
    case oid::circle:
      return circle_conversion();
    case oid::line:
      return line_conversion();
    case oid::box:
      return figure_conversion(Figure::box);
    case oid::lseg:
      return figure_conversion(Figure::lseg);
    case oid::path:
      return figure_conversion(Figure::path);
    case oid::polygon:
      return figure_conversion(Figure::polygon);
    default:
      if (std::ranges::count(oid::plain_strings, column.type_oid) > 0) return text_conversion();
      return std::nullopt;
  }
}

// Debezium drops such a column unless include.unknown.datatypes is set. Being optional, it can
// join a schema that lacked it.
Conversion of_unknown_type(const OutputConfig& output) {
  Conversion conversion = binary_conversion(output.binary);
  conversion.schema.optional = true;
  return conversion;
}

Conversion of_text(const Column& column, const UserType* user_type, const OutputConfig& output) {
  // A type that has been dropped since the change was most likely an enum.
  if (user_type == nullptr && (column.type_oid == 0 || column.type_oid >= oid::first_of_users))
    return text_conversion();
  const std::optional<Conversion> known =
      user_type != nullptr ? of_user_type(*user_type, output) : of_built_in(column, output);
  return known ? *known : of_unknown_type(output);
}

// Debezium allows them only in the arrays that it knows by name.
bool allows_null_elements(uint32_t element_oid, const UserType* type) {
  if (type == nullptr) return element_oid != oid::tsvector;
  return !type->is_enum && !type->name.ends_with("vec") && type->name != "vector" &&
         type->name != "isbn";
}

Conversion of_array(const Column& column, const UserType* user_type, const OutputConfig& output) {
  if (column.type_oid == oid::int2vector || column.type_oid == oid::oidvector)
    return of_unknown_type(output);
  Column element = column;
  element.type = column.element_type;
  element.type_oid = column.element_oid;
  Conversion each = conversion_of(element, user_type, output);
  const bool dropped_by_debezium = std::ranges::count(oid::not_in_arrays, element.type_oid) > 0 ||
                                   (each.schema.optional && each.schema.kind != Kind::structure);
  each.schema.optional |= allows_null_elements(element.type_oid, user_type);
  Conversion conversion = array_conversion(column, each);
  conversion.schema.optional = dropped_by_debezium;
  return conversion;
}

Kind integer_kind(uint32_t type_oid) {
  if (type_oid == oid::int2) return Kind::int16;
  return type_oid == oid::int4 ? Kind::int32 : Kind::int64;
}

}  // namespace

Conversion conversion_of(const Column& column, const UserType* user_type,
                         const OutputConfig& output) {
  switch (column.type) {
    case Type::text:
      break;
    case Type::json:
      return named_text("Json");
    case Type::timetz:
      return timetz_conversion();
    case Type::array:
      return of_array(column, user_type, output);
    case Type::boolean:
      return boolean_conversion();
    case Type::integer:
    case Type::oid:
      return integer_conversion(integer_kind(column.type_oid), column.type);
    case Type::real:
      return real_conversion(column.type_oid == oid::float4 ? Kind::float32 : Kind::float64);
    case Type::money:
      return money_conversion(column, output.decimals);
    case Type::date:
      return date_conversion(output.times);
    case Type::timestamp:
      return timestamp_conversion(precision_of(column), output.times);
    case Type::timestamptz:
      return timestamptz_conversion(precision_of(column));
    case Type::uuid:
      return uuid_conversion(column);
    case Type::bytea:
      return binary_conversion(output.binary);
  }
  return of_text(column, user_type, output);
}

std::string held_bytes(Type type, std::string_view text) {
  Buffer bytes;
  append_from_text(bytes, type, text);
  return std::string(bytes.view());
}

Error no_utf8_error() {
  return {ErrorKind::undeliverable, "the text has no form in UTF-8",
          R"(Correct or exclude it. Only values = "readable" can carry such a column.)"};
}

}  // namespace pgsluice
