#include "cli/command.h"

#include <unistd.h>

#include "base/bytes.h"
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

int32_t Invocation::count(const std::string& option, int32_t unless_given, int32_t max) const {
  if (!has(option)) return unless_given;
  const int32_t number = parse_number<int32_t>(value(option)).value_or(0);
  if (number > 0 && number <= max) return number;
  throw Error(ErrorKind::configuration, fmt::format(R"({} cannot be "{}")", option, value(option)),
              fmt::format("Give a number from 1 to {}.", max));
}

Config Invocation::config() const {
  Config loaded = load_config(config_file, environment_variables());
  log::set_level(loaded.log.level);
  log::set_format(loaded.log.format);
  return loaded;
}

}  // namespace pgsluice
