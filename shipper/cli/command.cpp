#include "cli/command.h"

#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "config/load.h"

namespace pgsluice {
namespace {

Options environment_variables() {
  Options variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view value = *entry;
    const std::string_view name = take_until(value, '=');
    variables.emplace(name, value);
  }
  return variables;
}

}  // namespace

Config Invocation::config() const {
  Config loaded = load_config(config_file, environment_variables());
  log::set_level(loaded.log.level);
  log::set_format(loaded.log.format);
  return loaded;
}

}  // namespace pgsluice
