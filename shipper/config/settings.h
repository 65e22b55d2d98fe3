// The table of settings: each one's name, type, default and help.
#pragma once

#include <functional>
#include <string_view>
#include <variant>
#include <vector>

#include "config/config.h"

namespace pgsluice {

// Where a setting's value goes. The alternative is its type.
namespace target {

struct Integer {
  std::function<void(int64_t)> set;
  int64_t min = 0;
  int64_t max = 0;
};

struct Choice {
  std::function<void(size_t)> set;
  std::vector<std::string_view> names;
};

// Relative to the file that names it.
struct Path {
  std::string* value = nullptr;
};

// As text, items are separated by commas, unless they are patterns, which may hold one.
struct List {
  Names* value = nullptr;
  bool patterns = false;
};

// Any keys. In a variable's name, `separator` is written as an underscore.
struct Map {
  Options* value = nullptr;
  char separator = '.';
};

template <class Number>
Integer between(Number& field, int64_t min, int64_t max) {
  return {[&field](int64_t number) { field = Number(number); }, min, max};
}

// The names are in the order of the enumeration.
template <class Enum>
Choice one_of(Enum& field, std::vector<std::string_view> names) {
  return {[&field](size_t index) { field = static_cast<Enum>(index); }, std::move(names)};
}

inline constexpr int64_t day_ms = 86'400'000;

}  // namespace target

struct Setting {
  std::string_view name;
  std::variant<bool*, std::string*, Extra::Members*, target::Integer, target::Choice, target::Path,
               target::List, target::Map>
      target;
  std::string_view default_text;  // Written as in the environment.
  std::string_view help;
};

// The targets point into `config`.
std::vector<Setting> settings_of(Config& config);

// Its parts, in sections/.
std::vector<Setting> server_settings(Config& config);
std::vector<Setting> capture_settings(Config& config);
std::vector<Setting> script_settings(Config& config);
std::vector<Setting> output_settings(Config& config);
std::vector<Setting> event_settings(Config& config);
std::vector<Setting> operations_settings(Config& config);

}  // namespace pgsluice
