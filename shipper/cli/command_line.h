// The command line as plain data.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "model/position.h"

namespace pgsluice {

struct CommandLine {
  enum class Command { run, adopt, skip, snapshot };

  Command command = Command::run;
  std::string config_file = "/etc/pgsluice/pgsluice.toml";
  bool accept_gap = false;
  Position position;
  std::string table;
  std::string where;
};

// Empty once it has printed the help or the version. Throws a configuration Error.
std::optional<CommandLine> parse_command_line(std::span<char*> arguments);

}  // namespace pgsluice
