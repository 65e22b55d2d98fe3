#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <vector>

#include "base/error.h"

namespace pgsluice {

std::optional<CommandLine> parse_command_line(std::span<char*> arguments) {
  CommandLine line;
  std::string position;
  CLI::App app("Carries PostgreSQL's committed row changes to Kafka.", "pgsluice");
  app.set_version_flag("--version", "pgsluice " PGSLUICE_VERSION);
  app.add_option("-c,--config", line.config_file, "The configuration (-config works too)")
      ->type_name("FILE")
      ->capture_default_str();
  app.footer(
      "Exit codes: 0 stopped, 1 failure, 2 configuration, 3 possible gap, 4 undeliverable change.");
  app.fallthrough()->require_subcommand(0, 1);
  app.add_subcommand("run", "Stream changes until stopped (the default)");
  CLI::App* adopt = app.add_subcommand("adopt", "Start a checkpoint where an existing slot is");
  adopt->add_flag("--accept-gap", line.accept_gap, "Go on although changes may have been lost");
  CLI::App* skip = app.add_subcommand("skip", "Give up the change that stopped the stream");
  skip->add_option("POSITION", position, "As the error gave it")->required();
  CLI::App* snapshot =
      app.add_subcommand("snapshot", "Ask the running shipper to copy a table again");
  snapshot->add_option("TABLE", line.table, "As schema.table")->required();
  snapshot->add_option("--where", line.where, "Copy only the rows that meet this condition")
      ->type_name("SQL");

  // CLI11 takes them last first, and knows no long option with a single dash.
  std::vector<std::string> words;
  for (const std::string_view word : arguments.subspan(1)) {
    const bool single_dash = word == "-config" || word.starts_with("-config=");
    words.insert(words.begin(), (single_dash ? "-" : "") + std::string(word));
  }
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Error(ErrorKind::configuration, error.what(), "pgsluice --help lists the commands.");
  }

  if (adopt->parsed()) line.command = CommandLine::Command::adopt;
  if (snapshot->parsed()) line.command = CommandLine::Command::snapshot;
  if (!skip->parsed()) return line;
  const auto parsed = parse_position(position);
  if (!parsed) {
    throw Error(ErrorKind::configuration, '"' + position + "\" is not a position",
                "Copy it from the error. It looks like 0/1A2B3C4:0/1A2B000:0.");
  }
  line.command = CommandLine::Command::skip;
  line.position = *parsed;
  return line;
}

}  // namespace pgsluice
