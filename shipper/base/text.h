// Cutting and comparing ASCII text.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace pgsluice {

// Removes and returns what precedes the first `separator`, or all of the text if there is none.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

inline std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

// For places that know no escape but the doubled quote.
inline std::string in_quotes(std::string_view text, char quote) {
  std::string result(1, quote);
  for (const char c : text) result.append(c == quote ? 2 : 1, c);
  return result + quote;
}

// Names and servers' messages may hold line breaks, which would pass for entries of their own.
inline std::string on_one_line(std::string_view message) {
  std::string line;
  bool after_control = false;
  for (const char c : message) {
    const bool control = static_cast<unsigned char>(c) < ' ' || c == '\x7f';
    if (!control) {
      if (after_control) line += ' ';
      line += c;
    }
    after_control = control;
  }
  return line;
}

inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return lower_case(a) == lower_case(b);
}

}  // namespace pgsluice
