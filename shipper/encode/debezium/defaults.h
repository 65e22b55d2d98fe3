// A column's default as Debezium understands it: a literal, or a zero for a function's result.
#pragma once

#include <optional>
#include <string>

#include "encode/debezium/conversion.h"

namespace pgsluice {

struct Default {
  std::string bytes;  // For the conversion's `write`.
  Datum datum;        // For the schema.
};

// `expression` is as pg_get_expr() gives it. Empty where Debezium sees no default.
std::optional<Default> default_of(const Column& column, bool is_enum, const Conversion& conversion,
                                  std::string_view expression);

}  // namespace pgsluice
