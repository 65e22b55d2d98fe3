// JSON strings and brackets.
#pragma once

#include <string>
#include <string_view>

#include "base/buffer.h"

namespace pgsluice {

// In quotes and escaped. The text must be UTF-8.
void append_json_string(Buffer& out, std::string_view text);
std::string json_string(std::string_view text);
// Without the quotes.
void append_json_escaped(Buffer& out, std::string_view text);
void append_base64_string(Buffer& out, std::string_view bytes);

// Ends an object or array whose members each have a comma after them.
inline void close_object(Buffer& out, char bracket = '}') {
  if (out.view().ends_with(',')) out.truncate(out.size() - 1);
  out.append(bracket);
}

}  // namespace pgsluice
