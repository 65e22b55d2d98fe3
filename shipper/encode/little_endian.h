// Numbers in the byte order of Avro's floats and of well-known binary.
#pragma once

#include "base/bytes.h"

namespace pgsluice {

template <class Number>
void append_little_endian(Buffer& out, Number number) {
  auto raw = std::bit_cast<std::array<char, sizeof(Number)>>(number);
  if constexpr (std::endian::native == std::endian::big) std::reverse(raw.begin(), raw.end());
  out.append({raw.data(), raw.size()});
}

}  // namespace pgsluice
