// Debezium's settings being turned into ours. It keeps track of those that nothing has taken.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "config/values.h"

namespace pgsluice {

class Translation {
 public:
  enum class Effect { same_output, other_output };

  // It names a setting and never shows its value, which may be a secret.
  struct Remark {
    Effect effect;
    std::string text;
  };

  explicit Translation(Options given) : given_(std::move(given)), untaken_(given_) {}

  // `names` are a setting's, from newest to oldest, separated by spaces. One that is empty counts
  // as missing, and so does one that a config provider fills, which gets a remark.
  std::optional<std::string> take(std::string_view names);
  // In lower case, for flags and choices.
  std::string take_word(std::string_view names, std::string_view otherwise);
  // Separated by commas, unless a backslash precedes one.
  Names take_list(std::string_view names);
  Names untaken(std::string_view prefix = {}) const;
  // For a setting that may be empty.
  bool is_empty(const std::string& name) const;

  // Each gives one of our settings a value, unless it would be refused: then the setting that was
  // taken last gets a remark.
  void set(const std::string& setting, const std::string& text);
  void add(const std::string& setting, const std::string& item);
  void put(const std::string& setting, const std::string& key, const std::string& text);
  std::string text_of(const std::string& setting) const;
  Names items_of(const std::string& setting) const;

  void remark(Effect effect, std::string_view name, std::string_view text);
  // On the setting that was taken last.
  void differs(std::string_view text) { remark(Effect::other_output, last_taken_, text); }
  const std::vector<Remark>& remarks() const { return remarks_; }

  // Throws a configuration Error if the whole would not load.
  std::string toml() const;

  using Value = std::variant<std::string, Names, Options>;

 private:
  bool accepts(const std::string& setting, const Value& value);

  Options given_;
  Options untaken_;
  std::string last_taken_;
  std::map<std::string, Value> ours_;
  std::vector<Remark> remarks_;
};

// "org.example.Name" as "Name".
inline std::string class_name(std::string_view name) {
  return std::string(name.substr(name.rfind('.') + 1));
}

}  // namespace pgsluice
