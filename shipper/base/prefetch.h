// Asks for memory ahead of its use, where another core had it last.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace pgsluice {

inline void prefetch(std::span<const char> bytes) {
  constexpr size_t line_bytes = 64;
  // Beyond this, the processor sees the pattern by itself.
  constexpr size_t most_bytes = 1024;
  for (size_t i = 0; i < std::min(bytes.size(), most_bytes); i += line_bytes)
    __builtin_prefetch(&bytes[i]);
}

}  // namespace pgsluice
