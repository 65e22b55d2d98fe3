// How Debezium writes each PostgreSQL type. docs/types.md has the table.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "config/sections/output.h"
#include "encode/connect/writer.h"
#include "model/table.h"

namespace pgsluice {

struct Conversion {
  // The schema is `schema`, with whatever name, default and nullability its place gives it.
  using Write = std::function<void(Writer& to, const Schema& schema, std::string_view bytes)>;

  Schema schema;
  // From bytes as the model holds them. Throws an undeliverable Error if they do not fit.
  Write write;
  // Bytes for `write` that stand for an unlogged value of a NOT NULL column with no default.
  std::string zero{};
  // From the placeholder's bytes. Empty if the type has no room for it.
  Write write_placeholder{};
  // Whether `write` can take this text from a script. Empty if it takes only the server's.
  std::function<bool(std::string_view)> accepts{};
};

// What the catalog says of a type that is not built in.
struct UserType {
  std::string name;
  bool is_enum = false;
  std::vector<std::string> labels{};
};

// `user_type` describes the column's type or that of its elements. It is null for one that is built
// in or no longer there.
Conversion conversion_of(const Column& column, const UserType* user_type,
                         const OutputConfig& output);

// Its parts: scalars.cpp,
Conversion text_conversion(Schema schema = {});
Conversion binary_conversion(Binary mode);
Conversion boolean_conversion();
Conversion integer_conversion(Schema::Kind kind, Type type);
Conversion real_conversion(Schema::Kind kind);
Conversion uuid_conversion(const Column& column);
Conversion bits_conversion(int32_t length);
// decimals.cpp,
Conversion numeric_conversion(int32_t type_modifier, Decimals mode);
Conversion money_conversion(const Column& column, Decimals mode);
// times.cpp,
Conversion date_conversion(Times mode);
Conversion time_conversion(int32_t precision, Times mode);
Conversion timestamp_conversion(int32_t precision, Times mode);
Conversion timestamptz_conversion(int32_t precision);
Conversion timetz_conversion();
// intervals.cpp,
Conversion interval_conversion(Intervals mode);
// geometry.cpp,
enum class Figure { box, lseg, path, polygon };
Conversion figure_conversion(Figure figure);
Conversion point_conversion();
Conversion circle_conversion();
Conversion line_conversion();
Conversion postgis_conversion(bool geography);
// and collections.cpp.
Conversion array_conversion(const Column& column, const Conversion& element);
Conversion hstore_conversion(Hstore mode);
Conversion vector_conversion(Schema::Kind kind);
Conversion sparse_vector_conversion();

// The bytes that the model holds for the server's text.
std::string held_bytes(Type type, std::string_view text);
Error no_utf8_error();

// A buffer that is empty, and the caller's until the next call with the same `Use`.
template <class Use>
Buffer& scratch() {
  static thread_local Buffer buffer;
  buffer.clear();
  return buffer;
}

}  // namespace pgsluice
