// A record's headers, packed into one string: for each, its name, a zero byte, a length and a
// value.
#pragma once

#include <optional>
#include <string_view>

#include "base/byte_reader.h"

namespace pgsluice {

inline void append_header(Buffer& out, std::string_view name,
                          std::optional<std::string_view> value) {
  out.append(name);
  out.append('\0');
  append_big_endian(out, value ? static_cast<int32_t>(value->size()) : -1);
  out.append(value.value_or(""));
}

// Each name is followed by a zero byte.
template <class Visit>
void for_each_header(std::string_view packed, const Visit& visit) {
  for (ByteReader reader(packed); !reader.rest().empty();) {
    const std::string_view name = reader.text();
    const auto size = reader.number<int32_t>();
    visit(name, size < 0 ? std::nullopt : std::optional(reader.bytes(static_cast<size_t>(size))));
  }
}

}  // namespace pgsluice
