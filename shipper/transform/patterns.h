// Globs and regular expressions from the configuration, matched in the shipper.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "config/values.h"

namespace pgsluice {

class Regex {
 public:
  // Throws a configuration Error that names the setting.
  Regex(std::string_view setting, const std::string& expression);
  // A glob, or "re:" and an expression.
  static Regex of_pattern(std::string_view setting, std::string_view pattern);

  bool matches(std::string_view whole) const;
  // Turns $1 and ${name} into the form that replace() takes, or throws.
  std::string parse_replacement(std::string_view setting, std::string_view text) const;
  // Leaves a text that does not match as it is.
  void replace(std::string& whole, const std::string& replacement) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

class Patterns {
 public:
  Patterns(std::string_view setting, const Names& patterns);

  bool empty() const { return each_.empty(); }
  bool match(std::string_view name) const;
  const std::vector<Regex>& each() const { return each_; }

 private:
  std::vector<Regex> each_;
};

}  // namespace pgsluice
