#include "model/topic_name.h"

#include <fmt/core.h>

#include <algorithm>

namespace pgsluice {
namespace {

constexpr size_t max_length = 249;

bool is_legal(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' ||
         c == '_' || c == '-';
}

// How many UTF-16 units the character that starts with this byte of UTF-8 has.
size_t utf16_units(char c) {
  const auto byte = static_cast<unsigned char>(c);
  if (byte >= 0xf0) return 2;
  return (byte & 0xc0U) == 0x80 ? 0 : 1;
}

}  // namespace

bool is_topic_name(std::string_view name) {
  return !name.empty() && name.size() <= max_length && name != "." && name != ".." &&
         std::all_of(name.begin(), name.end(), is_legal);
}

std::string default_topic(std::string_view prefix, const TableName& table) {
  std::string topic;
  for (const char c : fmt::format("{}.{}", prefix, table.qualified())) {
    topic.append(utf16_units(c), is_legal(c) ? c : '_');
  }
  return topic.substr(0, max_length);
}

std::string checkpoint_topic(std::string_view prefix, std::string_view slot) {
  return fmt::format("{}{}.{}", checkpoint_topic_start, prefix, slot);
}

}  // namespace pgsluice
