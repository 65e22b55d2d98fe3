#include "config/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <string>

#include "base/file.h"
#include "base/text.h"
#include "config/assign.h"
#include "config/toml_file.h"
#include "config/validate.h"

namespace pgsluice {
namespace {

namespace fs = std::filesystem;

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char c : a) {
    size_t diagonal = costs[0]++;
    for (size_t j = 1; j < costs.size(); ++j) {
      const size_t replace = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(costs[j], std::min({replace, costs[j] + 1, costs[j - 1] + 1}));
    }
  }
  return costs.back();
}

std::string_view last_part(std::string_view name) { return name.substr(name.rfind('.') + 1); }

constexpr std::string_view file_suffix = "_file";

// The twin of a text setting: it names a file that holds the text.
struct Indirect {
  std::string name;
  std::string* value;

  void read(const fs::path& file) const {
    const std::string content = read_text_file(file);
    std::string_view text = content;
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    *value = text.substr(0, text.find_last_not_of("\r\n") + 1);
    if (value->empty()) {
      throw Error(ErrorKind::configuration, fmt::format("{} is empty", file.string()),
                  "Put the value in it, or remove the setting.");
    }
  }
};

std::string as_variable(std::string_view name) {
  std::string variable(name);
  std::replace(variable.begin(), variable.end(), '.', '_');
  return variable;
}

class Loader {
 public:
  explicit Loader(Config& config) : config_(config), settings_(settings_of(config)) {
    for (const Setting& setting : settings_) {
      if (!takes_any_keys(setting)) assign_text(setting, setting.default_text);
      if (std::string* const* text = std::get_if<std::string*>(&setting.target)) {
        indirect_.push_back({fmt::format("{}{}", setting.name, file_suffix), *text});
      }
    }
  }

  // Returns the files that it includes.
  Names read_file(const fs::path& file) {
    toml::table root = read_toml_file(file);
    Names includes;
    if (const toml::node* node = root.get("include")) {
      assign({"include", target::List{&includes}, "", ""}, *node, file);
      root.erase("include");
    }
    if (root.contains("redis")) config_.redis.enabled = true;
    read_table(root, "", file);
    return includes;
  }

  void read_environment(const Options& environment, std::string_view prefix) {
    for (const auto& [variable, text] : environment) {
      if (!variable.starts_with(prefix)) continue;
      try {
        const std::string name = lower_case(variable.substr(prefix.size()));
        // Not an error: Kubernetes sets PGSLUICE_PORT and more for a service of that name.
        if (!read_variable(name, text)) {
          log::warning("the environment variable {} names no setting", variable);
        } else if (name.starts_with("redis_")) {
          config_.redis.enabled = true;
        }
      } catch (const Error& error) {
        throw error.within(fmt::format("environment variable {}", variable));
      }
    }
  }

 private:
  static void assign(const Setting& setting, const toml::node& node, const fs::path& file,
                     const std::function<void()>& then = {}) {
    try {
      assign_node(setting, node, file.parent_path());
      if (then) then();
    } catch (const Error& error) {
      throw error.within(
          fmt::format("{}:{}: {}", file.string(), node.source().begin.line, setting.name));
    }
  }

  void read_table(const toml::table& table, const std::string& prefix, const fs::path& file) {
    for (const auto& [key, node] : table) {
      const std::string name = prefix + std::string(key.str());
      const auto setting = std::find_if(settings_.begin(), settings_.end(),
                                        [&](const Setting& s) { return s.name == name; });
      const auto indirect = std::find_if(indirect_.begin(), indirect_.end(),
                                         [&](const Indirect& i) { return i.name == name; });
      const toml::table* section = node.as_table();
      if (setting != settings_.end()) {
        assign(*setting, node, file);
      } else if (indirect != indirect_.end()) {
        const std::string_view direct = key.str().substr(0, key.length() - file_suffix.size());
        std::string path;
        assign({name, target::Path{&path}, "", ""}, node, file, [&] {
          if (table.contains(direct)) {
            throw Error(ErrorKind::configuration, fmt::format("{}{} is set too", prefix, direct),
                        "Keep one of them.");
          }
          if (!path.empty()) indirect->read(path);
        });
      } else if (section != nullptr && (!section->empty() || is_section(name))) {
        read_table(*section, name + '.', file);
      } else {
        throw Error(
            ErrorKind::configuration,
            fmt::format("{}:{}: unknown key {}", file.string(), key.source().begin.line, name),
            advice_for(name));
      }
    }
  }

  bool is_section(const std::string& name) const {
    return std::any_of(settings_.begin(), settings_.end(),
                       [&](const Setting& s) { return s.name.starts_with(name + '.'); });
  }

  std::string advice_for(const std::string& name) const {
    if (is_section(name)) return fmt::format("Write it as a section: [{}].", name);
    // A key is as often under the wrong section as it is misspelt.
    const auto distance = [&](std::string_view valid) {
      return std::min(edit_distance(name, valid),
                      2 * edit_distance(last_part(name), last_part(valid)) + 3);
    };
    std::string_view nearest = "include";
    for (const Setting& setting : settings_) {
      if (distance(setting.name) < distance(nearest)) nearest = setting.name;
    }
    const bool top_level = nearest == last_part(nearest) && name != last_part(name);
    return fmt::format("Did you mean {}?{}", nearest,
                       top_level ? " It goes above the first [section]." : "");
  }

  bool read_variable(std::string_view name, std::string_view text) {
    for (const Setting& setting : settings_) {
      const std::string wanted = as_variable(setting.name) + (takes_any_keys(setting) ? "_" : "");
      if (takes_any_keys(setting) ? !name.starts_with(wanted) : name != wanted) continue;
      assign_text(setting, text, name.substr(wanted.size()));
      return true;
    }
    const auto indirect = std::find_if(indirect_.begin(), indirect_.end(), [&](const Indirect& i) {
      return as_variable(i.name) == name;
    });
    if (indirect == indirect_.end()) return false;
    if (!text.empty()) indirect->read(text);
    return true;
  }

  Config& config_;
  std::vector<Setting> settings_;
  std::vector<Indirect> indirect_;
};

}  // namespace

Config default_config() {
  Config config;
  const Loader sets_the_defaults(config);
  return config;
}

Config load_config(const fs::path& file, const Options& environment) {
  Config config;
  Loader loader(config);
  for (const std::string& name : loader.read_file(file)) {
    const fs::path included = file.parent_path() / name;
    if (!loader.read_file(included).empty()) {
      throw Error(ErrorKind::configuration,
                  fmt::format("{}: an included file cannot include others", included.string()),
                  fmt::format("List them all in {}.", file.string()));
    }
  }
  loader.read_environment(environment, "GBZ_");
  loader.read_environment(environment, "PGSLUICE_");
  try {
    validate(config);
  } catch (const Error& error) {
    throw error.within(file.string());
  }
  return config;
}

}  // namespace pgsluice
