#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.h"

namespace pgsluice {
namespace {

void declare(CLI::App& app, const Argument& argument) {
  if (argument.value_name.empty()) {
    app.add_flag(argument.name)->description(argument.help);
    return;
  }
  CLI::Option* option = app.add_option(argument.name)->description(argument.help);
  if (argument.name.starts_with('-')) option->type_name(argument.value_name);
  option->required(argument.count == Argument::Count::required);
  if (argument.count == Argument::Count::any) option->take_all();
}

// CLI11 takes them last first, and knows no long option with a single dash.
std::vector<std::string> words_of(std::span<char*> arguments) {
  std::vector<std::string> words;
  for (const std::string_view word : arguments.subspan(1)) {
    const bool single_dash = word == "-config" || word.starts_with("-config=");
    words.insert(words.begin(), (single_dash ? "-" : "") + std::string(word));
  }
  return words;
}

}  // namespace

std::optional<std::pair<Command, Invocation>> parse_command_line(
    const std::vector<Command>& commands, std::span<char*> arguments) {
  Invocation invocation;
  CLI::App app("Carries PostgreSQL's committed row changes to Kafka.", "pgsluice");
  app.set_version_flag("--version", "pgsluice " PGSLUICE_VERSION);
  app.add_option("-c,--config", invocation.config_file, "The configuration (-config works too)")
      ->type_name("FILE")
      ->capture_default_str();
  app.footer(
      "Exit codes: 0 stopped, 1 failure, 2 configuration, 3 possible gap, 4 undeliverable change.");
  app.fallthrough()->require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.help);
    for (const Argument& argument : command.arguments) declare(*subcommand, argument);
  }

  try {
    app.parse(words_of(arguments));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Error(ErrorKind::configuration, error.what(), "pgsluice --help lists the commands.");
  }

  for (const Command& command : commands) {
    const CLI::App* subcommand = app.get_subcommand(command.name);
    if (!subcommand->parsed()) continue;
    for (const Argument& argument : command.arguments) {
      const Names values = subcommand->get_option(argument.name)->results();
      if (!values.empty()) invocation.given[argument.name] = values;
    }
    return std::pair(command, invocation);
  }
  return std::pair(commands.front(), invocation);
}

}  // namespace pgsluice
