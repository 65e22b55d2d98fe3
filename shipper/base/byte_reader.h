// Takes big-endian numbers and strings from the front of a message, and never reads past its end.
#pragma once

#include <string_view>

#include "base/bytes.h"

namespace pgsluice {

class ByteReader {
 public:
  explicit ByteReader(std::string_view message) : rest_(message) {}

  std::string_view bytes(size_t size) {
    ensure(size <= rest_.size(), "a message from the server is whole");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <class Number>
  Number number() {
    return read_big_endian<Number>(bytes(sizeof(Number)));
  }

  // Up to a zero byte.
  std::string_view text() {
    const std::string_view taken = bytes(rest_.find('\0'));
    rest_.remove_prefix(1);
    return taken;
  }

  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace pgsluice
