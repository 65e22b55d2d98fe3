#include "encode/array_reader.h"

#include <algorithm>

namespace pgsluice {

std::optional<std::string_view> ArrayReader::take_element(std::string_view& literal, Type type,
                                                          char separator) {
  std::string_view text;
  if (literal.front() == '"') {
    unquoted_.clear();
    take_quoted(literal, unquoted_);
    text = unquoted_.view();
  } else {
    const auto ends = [&](char c) { return c == separator || c == '}'; };
    text = {literal.begin(), std::ranges::find_if(literal, ends)};
    literal.remove_prefix(text.size());
    if (text == "NULL") return std::nullopt;
  }
  if (!is_binary(type)) return text;
  element_.clear();
  append_from_text(element_, type, text);
  return element_.view();
}

void take_quoted(std::string_view& literal, Buffer& out) {
  size_t next = 1;
  for (; next < literal.size() && literal[next] != '"'; ++next) {
    if (literal[next] == '\\' && next + 1 < literal.size()) ++next;
    out.append(literal[next]);
  }
  ensure(next < literal.size(), "text in quotes ends");
  literal.remove_prefix(next + 1);
}

}  // namespace pgsluice
