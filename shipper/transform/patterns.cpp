#include "transform/patterns.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/error.h"

namespace pgsluice {

struct Regex::Compiled : RE2 {
  using RE2::RE2;
};

Regex::Regex(std::string_view setting, const std::string& expression) {
  RE2::Options options(RE2::Quiet);
  options.set_dot_nl(true);
  // Compiled alone too, since the brackets around it could balance its own.
  const RE2 alone(expression, options);
  if (!alone.ok()) {
    throw Error(ErrorKind::configuration,
                fmt::format(R"({} has the malformed expression "{}": {})", setting, expression,
                            alone.error()),
                "Write it in the syntax of RE2, which has no look-around and no back references.");
  }
  compiled_ = std::make_shared<Compiled>("^(?:" + expression + ")$", options);
}

Regex Regex::of_pattern(std::string_view setting, std::string_view pattern) {
  if (pattern.starts_with("re:")) return {setting, std::string(pattern.substr(3))};
  std::string expression;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '*' || pattern[i] == '?') {
      expression += pattern[i] == '*' ? ".*" : ".";
      continue;
    }
    if (pattern[i] == '\\' && i + 1 < pattern.size()) ++i;
    expression += RE2::QuoteMeta({&pattern[i], 1});
  }
  return {setting, expression};
}

bool Regex::matches(std::string_view whole) const {
  return RE2::PartialMatch({whole.data(), whole.size()}, *compiled_);
}

std::string Regex::parse_replacement(std::string_view setting, std::string_view text) const {
  static const RE2 token(R"(\$(\d)|\$\{(\w+)\}|\\?([^$\\]))");
  const auto& named = compiled_->NamedCapturingGroups();
  std::string replacement;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string digit, name, literal; RE2::Consume(&rest, token, &digit, &name, &literal);) {
    if (!name.empty()) digit = named.contains(name) ? std::to_string(named.at(name)) : "?";
    replacement += digit.empty() ? literal : '\\' + digit;
  }
  if (std::string problem; !rest.empty() || !compiled_->CheckRewriteString(replacement, &problem)) {
    throw Error(ErrorKind::configuration,
                fmt::format(R"({} has the replacement "{}", which names a group that is not there)",
                            setting, text),
                "$1 to $9 stand for the expression's groups in round brackets.");
  }
  return replacement;
}

void Regex::replace(std::string& whole, const std::string& replacement) const {
  RE2::Replace(&whole, *compiled_, replacement);
}

Patterns::Patterns(std::string_view setting, const Names& patterns) {
  for (const std::string& pattern : patterns) each_.push_back(Regex::of_pattern(setting, pattern));
}

bool Patterns::match(std::string_view name) const {
  return std::any_of(each_.begin(), each_.end(),
                     [&](const Regex& one) { return one.matches(name); });
}

}  // namespace pgsluice
