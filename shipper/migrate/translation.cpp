#include "migrate/translation.h"

#include <fmt/core.h>

#include <sstream>

#include "base/bytes.h"
#include "base/text.h"
#include "config/assign.h"
#include "config/validate.h"
#include "transform/check_rules.h"

namespace pgsluice {
namespace {

// As in ${file:/secrets:password}.
bool needs_provider(std::string_view value) {
  const size_t start = value.find("${");
  const size_t end = value.find('}', start);
  return end != std::string_view::npos && value.find(':', start) < end;
}

// A configuration that is checked as it is built, by the code that will load it.
class Document {
 public:
  Document() : settings_(settings_of(config_)) {
    for (const Setting& setting : settings_) {
      if (!takes_any_keys(setting)) assign_text(setting, setting.default_text);
    }
  }

  void add(const std::string& name, const Translation::Value& value) {
    const auto setting = std::find_if(settings_.begin(), settings_.end(),
                                      [&](const Setting& each) { return each.name == name; });
    ensure(setting != settings_.end(), "the importer writes only settings that exist");
    std::string_view key = name;
    toml::table& section =
        *root_.emplace<toml::table>(take_until(key, '.')).first->second.as_table();
    if (const auto* items = std::get_if<Names>(&value)) {
      toml::array array;
      for (const std::string& item : *items) array.push_back(item);
      section.insert(key, std::move(array));
    } else if (const auto* members = std::get_if<Options>(&value)) {
      toml::table table;
      for (const auto& [member, text] : *members) table.insert(member, text);
      section.insert(key, std::move(table));
    } else {
      add_scalar(section, key, *setting, std::get<std::string>(value));
    }
    assign_node(*setting, section.at(key), {});
  }

  const Config& config() const { return config_; }
  const toml::table& root() const { return root_; }

 private:
  // Text that is not of the setting's type stays text, and is refused as such.
  static void add_scalar(toml::table& section, std::string_view key, const Setting& setting,
                         const std::string& text) {
    const auto number = parse_number<int64_t>(text);
    if (std::holds_alternative<target::Integer>(setting.target) && number) {
      section.insert(key, *number);
    } else if (std::holds_alternative<bool*>(setting.target) &&
               (text == "true" || text == "false")) {
      section.insert(key, text == "true");
    } else {
      section.insert(key, text);
    }
  }

  Config config_;
  std::vector<Setting> settings_;
  toml::table root_;
};

}  // namespace

std::optional<std::string> Translation::take(std::string_view names) {
  std::optional<std::string> found;
  while (!names.empty()) {
    const std::string name(take_until(names, ' '));
    const bool first_time = untaken_.erase(name) > 0;
    if (found || !given_.contains(name) || is_empty(name)) continue;
    last_taken_ = name;
    const std::string& value = given_.at(name);
    if (!needs_provider(value)) {
      found = name.ends_with("password") ? value : std::string(trim(value));
    } else if (first_time) {
      const bool only_connects = name.starts_with("database.") && name != "database.server.name";
      remark(only_connects ? Effect::same_output : Effect::other_output, name,
             "a config provider fills it; set it in the TOML or in the environment");
    }
  }
  return found;
}

std::string Translation::take_word(std::string_view names, std::string_view otherwise) {
  return lower_case(take(names).value_or(std::string(otherwise)));
}

Names Translation::take_list(std::string_view names) {
  const std::string text = take(names).value_or("") + ',';
  Names items;
  std::string item;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',') {
      if (!trim(item).empty()) items.emplace_back(trim(item));
      item.clear();
      continue;
    }
    if (text[i] == '\\') {
      ++i;
      if (text[i] != ',') item += '\\';
    }
    item += text[i];
  }
  return items;
}

Names Translation::untaken(std::string_view prefix) const {
  Names names;
  for (const auto& [name, value] : untaken_) {
    if (name.starts_with(prefix)) names.push_back(name);
  }
  return names;
}

bool Translation::is_empty(const std::string& name) const {
  return given_.contains(name) && trim(given_.at(name)).empty();
}

bool Translation::accepts(const std::string& setting, const Value& value) {
  try {
    Document alone;
    alone.add(setting, value);
    check_rules(alone.config());
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::configuration) throw;
    differs(fmt::format("{} does not take this value", setting));
    return false;
  }
}

void Translation::set(const std::string& setting, const std::string& text) {
  if (accepts(setting, text)) ours_[setting] = text;
}

void Translation::add(const std::string& setting, const std::string& item) {
  if (!accepts(setting, Names{item})) return;
  std::get<Names>(ours_.try_emplace(setting, Names()).first->second).push_back(item);
}

void Translation::put(const std::string& setting, const std::string& key, const std::string& text) {
  if (!accepts(setting, Options{{key, text}})) return;
  std::get<Options>(ours_.try_emplace(setting, Options()).first->second)[key] = text;
}

std::string Translation::text_of(const std::string& setting) const {
  return ours_.contains(setting) ? std::get<std::string>(ours_.at(setting)) : "";
}

Names Translation::items_of(const std::string& setting) const {
  return ours_.contains(setting) ? std::get<Names>(ours_.at(setting)) : Names();
}

void Translation::remark(Effect effect, std::string_view name, std::string_view text) {
  // A hash's salt is part of its setting's name.
  std::string line = fmt::format("{}: {}", name.substr(0, name.find(".with.salt")), text);
  std::replace_if(
      line.begin(), line.end(), [](char c) { return (c >= 0 && c < ' ') || c == '\x7f'; }, '?');
  remarks_.push_back({effect, line});
}

std::string Translation::toml() const {
  Document document;
  for (const auto& [setting, value] : ours_) document.add(setting, value);
  try {
    validate(document.config());
  } catch (const Error& error) {
    throw error.within("the connector's settings give a configuration that would not load");
  }
  std::ostringstream text;
  text << toml::toml_formatter(document.root(), toml::format_flags::allow_literal_strings |
                                                    toml::format_flags::indent_array_elements);
  return text.str();
}

}  // namespace pgsluice
