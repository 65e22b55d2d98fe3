// Reads PostgreSQL's text form of an array.
#pragma once

#include <optional>
#include <string_view>

#include "base/buffer.h"
#include "model/values.h"

namespace pgsluice {

class ArrayReader {
 public:
  enum Mark : size_t { open, close, delimiter };

  // From the first brace on. Calls `on_mark(Mark)` and `on_element(optional<string_view>)`, the
  // second with bytes as the model holds the element's type.
  template <class OnMark, class OnElement>
  void read(std::string_view literal, Type type, char separator, const OnMark& on_mark,
            const OnElement& on_element) {
    while (!literal.empty()) {
      if (const char c = literal.front(); c == '{' || c == '}' || c == separator) {
        on_mark(c == separator ? delimiter : c == '{' ? open : close);
        literal.remove_prefix(1);
      } else {
        on_element(take_element(literal, type, separator));
      }
    }
  }

 private:
  std::optional<std::string_view> take_element(std::string_view& literal, Type type,
                                               char separator);

  Buffer unquoted_;
  Buffer element_;
};

// Moves the text in quotes that starts `literal` to `out`, without its backslashes.
void take_quoted(std::string_view& literal, Buffer& out);

}  // namespace pgsluice
