// Finds the command and its arguments in what was typed.
#pragma once

#include <optional>
#include <span>
#include <utility>

#include "cli/command.h"

namespace pgsluice {

// Empty once it has printed the help or the version. Throws a configuration Error.
std::optional<std::pair<Command, Invocation>> parse_command_line(
    const std::vector<Command>& commands, std::span<char*> arguments);

}  // namespace pgsluice
