// Reading a value's bytes. JSON and scripts share these, so both see the same text.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "model/table.h"

namespace pgsluice {

// For Type::integer and Type::oid.
int64_t integer_of(Type type, std::string_view bytes);

// For the types that read as a string but are not held as one: timetz, money, date, timestamp,
// timestamptz and uuid. The text never needs escaping.
void append_readable(Buffer& out, Type type, const Column& column, std::string_view bytes);

// Turns PostgreSQL's text output into the bytes that `type` is held as.
void append_from_text(Buffer& out, Type type, std::string_view text);

}  // namespace pgsluice
