#include "cli/dry_run/expectation.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace pgsluice {
namespace {

// A path's parts are joined by dots, which a header's name may also hold.
const Json* find_path(const Json& within, const std::string& path) {
  if (within.contains(path)) return &within.at(path);
  const size_t dot = path.find('.');
  if (dot == std::string::npos || !within.contains(path.substr(0, dot))) return nullptr;
  return find_path(within.at(path.substr(0, dot)), path.substr(dot + 1));
}

// The order of an object's members does not count.
bool is_same(const Json& a, const Json& b) {
  if (!a.is_structured() || a.type() != b.type() || a.size() != b.size()) return a == b;
  if (a.is_array()) return std::equal(a.begin(), a.end(), b.begin(), is_same);
  for (const auto& [name, member] : a.items()) {
    if (!b.contains(name) || !is_same(member, b.at(name))) return false;
  }
  return true;
}

}  // namespace

bool has_expectation(const Json& entry) {
  return entry.contains("expect") || entry.contains("error");
}

std::vector<std::string> differences(const Json& entry, const Outcome& outcome) {
  const std::string words = entry.value("error", "");
  if (outcome.error) {
    const std::string message = outcome.error->what();
    if (entry.contains("error") && message.contains(words)) return {};
    return {fmt::format("{}. {}", message, outcome.error->hint())};
  }
  if (entry.contains("error")) return {fmt::format(R"(expected the error "{}", got none)", words)};
  if (!entry.contains("expect")) return {};

  const Json& expected = entry.at("expect");
  if (expected.size() != outcome.records.size())
    return {fmt::format("expected {} record(s), got {}", expected.size(), outcome.records.size())};
  std::vector<std::string> found;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (!expected[i].is_object()) return {R"("expect" must have an object for each record)"};
    const Json record = Json::parse(outcome.records[i]);
    for (const auto& [path, value] : expected[i].items()) {
      const Json* actual = find_path(record, path);
      if (actual != nullptr && is_same(*actual, value)) continue;
      found.push_back(fmt::format("record {}: expected {} to be {}, got {}", i + 1, path,
                                  value.dump(), actual != nullptr ? actual->dump() : "nothing"));
    }
  }
  return found;
}

}  // namespace pgsluice
