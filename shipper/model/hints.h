// The arithmetic of the two partition hints, for the sources that do not get them from the plugin.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "base/bytes.h"

namespace pgsluice {

// What PARTITION BY HASH seeds each column's hash with.
inline constexpr uint64_t partition_hash_seed = 0x7A5B22367996DCFD;

// How it adds a column that is not NULL. It starts from 0.
inline uint64_t combine_partition_hash(uint64_t hash, uint64_t column) {
  return hash ^ (column + 0x49A0F4DD15E5A8E3 + (hash << 54U) + (hash >> 7U));
}

// The hint `hash`: over the columns' output text, joined by a zero byte. NULL counts as empty.
class TextHash {
 public:
  explicit TextHash(Buffer& scratch) : text_(scratch) { text_.clear(); }

  void add(std::string_view text) {
    if (!std::exchange(first_, false)) text_.append('\0');
    text_.append(text);
  }
  uint32_t result() const { return pg_hash_bytes(text_.view()); }

 private:
  Buffer& text_;
  bool first_ = true;
};

}  // namespace pgsluice
