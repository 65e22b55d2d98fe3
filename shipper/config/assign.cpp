#include "config/assign.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <string>

#include "base/bytes.h"
#include "base/text.h"

namespace pgsluice {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

[[noreturn]] void expected(std::string_view what, std::string_view hint = {}) {
  throw Error(ErrorKind::configuration, fmt::format("expected {}", what), hint);
}

[[noreturn]] void wrong_type(std::string_view what, const toml::node& found) {
  std::ostringstream type;
  type << found.type();
  expected(fmt::format("{}, found a value of type {}", what, type.str()),
           "Text needs quotes; numbers, true and false must have none.");
}

template <class T>
T exactly(const toml::node& node, std::string_view what) {
  const auto value = node.value_exact<T>();
  if (!value) wrong_type(what, node);
  return *value;
}

std::string text_of(const toml::node& node) {
  auto text = exactly<std::string>(node, "text");
  // The C libraries would silently cut it there.
  if (text.contains('\0')) expected("text without a zero character");
  return text;
}

std::string scalar_text(const toml::node& node) {
  if (node.is_integer()) return fmt::to_string(exactly<int64_t>(node, "a number"));
  if (node.is_floating_point()) return fmt::to_string(exactly<double>(node, "a number"));
  if (node.is_boolean()) return fmt::to_string(exactly<bool>(node, "true or false"));
  return text_of(node);
}

void set_integer(const target::Integer& integer, std::optional<int64_t> number) {
  if (!number || *number < integer.min || *number > integer.max) {
    expected(fmt::format("a whole number from {} to {}", integer.min, integer.max));
  }
  integer.set(*number);
}

void set_choice(const target::Choice& choice, std::string_view name) {
  const auto found = std::find(choice.names.begin(), choice.names.end(), name);
  if (found == choice.names.end()) {
    expected(fmt::format(R"("{}", found "{}")", fmt::join(choice.names, R"(" or ")"), name));
  }
  choice.set(static_cast<size_t>(found - choice.names.begin()));
}

Names split(std::string_view text, bool patterns) {
  if (patterns && text.starts_with("re:")) return {std::string(text)};
  Names items;
  while (!text.empty()) {
    if (const auto item = trim(take_until(text, ',')); !item.empty()) items.emplace_back(item);
  }
  return items;
}

void set_list(const target::List& list, const toml::node& node) {
  const toml::array* items = node.as_array();
  if (items == nullptr) {
    *list.value = split(scalar_text(node), list.patterns);
    return;
  }
  list.value->clear();
  for (const toml::node& item : *items) list.value->push_back(scalar_text(item));
}

void set_list(const target::List& list, std::string_view text) {
  // An IPv6 address also starts with a bracket, but has no quote after it.
  if (!text.starts_with('[') || (text != "[]" && text.find_first_of("\"'") == std::string::npos)) {
    *list.value = split(text, list.patterns);
    return;
  }
  try {
    set_list(list, toml::parse(fmt::format("list = {}", text)).at("list"));
  } catch (const toml::parse_error&) {
    expected(R"(a list such as a,b or ["a", "b"])");
  }
}

const toml::table& table_of(const toml::node& node) {
  if (!node.is_table()) wrong_type("a table of keys and values", node);
  return *node.as_table();
}

// TOML reads linger.ms = 5 as a table within a table.
void add_options(Options& options, const std::string& prefix, const toml::table& table) {
  for (const auto& [key, node] : table) {
    const std::string name = prefix + std::string(key.str());
    if (node.is_table()) {
      add_options(options, name + '.', *node.as_table());
    } else {
      options[name] = scalar_text(node);
    }
  }
}

Extra extra_of(std::string_view name, const toml::node& node) {
  Extra extra{std::string(name), {}};
  Extra::Members members;
  node.visit(Overloaded{[&](const toml::table& table) {
                          for (const auto& [key, member] : table)
                            members.push_back(extra_of(key.str(), member));
                          extra.value = std::move(members);
                        },
                        [&](const toml::array& array) {
                          for (const toml::node& member : array)
                            members.push_back(extra_of({}, member));
                          extra.value = std::move(members);
                        },
                        [&]<class T>(const toml::value<T>& value) {
                          if constexpr (toml::is_date<T> || toml::is_time<T> ||
                                        toml::is_date_time<T>) {
                            std::ostringstream text;
                            text << value;
                            extra.value = text.str();
                          } else {
                            extra.value = value.get();
                          }
                        }});
  return extra;
}

// A variable holds only text, so it takes the type of the value that it overrides.
void override_extra(Extra::Members& members, std::string_view name, std::string_view text) {
  const auto found = std::find_if(members.begin(), members.end(), [&](const Extra& member) {
    return equal_ignoring_case(member.name, name);
  });
  if (found == members.end()) {
    members.push_back({std::string(name), std::string(text)});
    return;
  }
  if (std::holds_alternative<std::string>(found->value)) {
    found->value = std::string(text);
    return;
  }
  try {
    *found = extra_of(found->name, toml::parse(fmt::format("value = {}", text)).at("value"));
  } catch (const toml::parse_error&) {
    expected("a TOML value of the type that the file gives it");
  }
}

bool flag_of(std::string_view text) {
  if (equal_ignoring_case(text, "true") || text == "1") return true;
  if (equal_ignoring_case(text, "false") || text == "0") return false;
  expected("true or false");
}

}  // namespace

void assign_node(const Setting& setting, const toml::node& node,
                 const std::filesystem::path& folder) {
  std::visit(
      Overloaded{
          [&](bool* flag) { *flag = exactly<bool>(node, "true or false"); },
          [&](std::string* text) { *text = text_of(node); },
          [&](const target::Integer& to) { set_integer(to, exactly<int64_t>(node, "a number")); },
          [&](const target::Choice& to) { set_choice(to, text_of(node)); },
          [&](const target::Path& to) {
            const std::string path = text_of(node);
            *to.value = path.empty() ? path : (folder / path).string();
          },
          [&](const target::List& to) { set_list(to, node); },
          [&](const target::Map& to) { add_options(*to.value, "", table_of(node)); },
          [&](Extra::Members* members) {
            for (const auto& [key, member] : table_of(node)) {
              const std::string_view name = key.str();
              std::erase_if(*members, [&](const Extra& old) { return old.name == name; });
              members->push_back(extra_of(name, member));
            }
          }},
      setting.target);
}

void assign_text(const Setting& setting, std::string_view text, std::string_view member) {
  std::visit(
      Overloaded{[&](bool* flag) { *flag = flag_of(text); },
                 [&](std::string* value) { *value = text; },
                 [&](const target::Integer& to) { set_integer(to, parse_number<int64_t>(text)); },
                 [&](const target::Choice& to) { set_choice(to, text); },
                 [&](const target::Path& to) { *to.value = text; },
                 [&](const target::List& to) { set_list(to, text); },
                 [&](const target::Map& to) {
                   std::string name(member);
                   std::replace(name.begin(), name.end(), '_', to.separator);
                   (*to.value)[name] = text;
                 },
                 [&](Extra::Members* members) { override_extra(*members, member, text); }},
      setting.target);
}

bool takes_any_keys(const Setting& setting) {
  return std::holds_alternative<target::Map>(setting.target) ||
         std::holds_alternative<Extra::Members*>(setting.target);
}

}  // namespace pgsluice
