// Picks the implementations, runs the command, and turns its outcome into an exit code.

#include <unistd.h>

#include <csignal>

#include "base/log.h"
#include "base/text.h"
#include "cli/command_line.h"
#include "cli/servers.h"
#include "config/load.h"
#include "ops/signals.h"
#include "pipeline/decisions.h"
#include "pipeline/run.h"
#include "script/lua_script.h"
#include "source/postgres/copy_requests.h"

namespace pgsluice {
namespace {

int exit_code_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::configuration:
      return 2;
    case ErrorKind::gap:
      return 3;
    case ErrorKind::undeliverable:
      return 4;
    default:
      return 1;
  }
}

Options environment_variables() {
  Options variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view value = *entry;
    const std::string_view name = take_until(value, '=');
    variables.emplace(name, value);
  }
  return variables;
}

void log_totals(const Counters& counters) {
  std::string totals = fmt::format("changes={} records={}", counters.changes, counters.records);
  for (const auto& [name, count] :
       {std::pair("filtered", counters.filtered),
        {"copied_rows", counters.copied_rows},
        {"left_to_copy", counters.left_to_copy},
        {"skipped_by_script", counters.skipped_by_script},
        {"skipped_by_operator", counters.skipped_by_operator},
        {"dead_letters", counters.dead_letters},
        {"keyless_deletes", counters.keyless_deletes},
        {"partition_truncates", counters.partition_truncates},
        {"changes_before_checkpoint", counters.changes_before_checkpoint},
        {"records_found_in_kafka", counters.records_found_in_kafka}}) {
    if (count > 0) totals += fmt::format(" {}={}", name, count);
  }
  log::info("stopped: {}", totals);
}

void run(const Environment& environment) {
  static Stop stop;
  stop_on_signal(stop, environment.config.shutdown_timeout);
  const ScriptConfig& config = environment.config.script;
  const std::unique_ptr<Script> script = config.enabled() ? load_lua_script(config) : nullptr;
  run_pipeline(environment, script.get(), stop);
  log_totals(environment.counters);
}

void execute(const CommandLine& line) {
  const Config config = load_config(line.config_file, environment_variables());
  log::set_level(config.log_level);
  Servers servers(config);
  SystemClock clock;
  Counters counters;
  const Environment environment{config, servers, clock, counters};
  switch (line.command) {
    case CommandLine::Command::run:
      return run(environment);
    case CommandLine::Command::adopt:
      return adopt(environment, line.accept_gap);
    case CommandLine::Command::skip:
      return skip(environment, line.position);
    case CommandLine::Command::snapshot:
      send_copy_request(config, line.table, line.where);
      return log::info("the shipper will copy {}; its log shows the progress", line.table);
  }
}

}  // namespace
}  // namespace pgsluice

int main(int argc, char** argv) {
  using namespace pgsluice;
  // hiredis writes to its socket without suppressing it.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  try {
    if (const auto line = parse_command_line({argv, static_cast<size_t>(argc)})) execute(*line);
    return 0;
  } catch (const Error& error) {
    log::write(log::Level::error, error);
    return exit_code_of(error.kind());
  } catch (const std::exception& error) {
    log::write(log::Level::error, error.what());
    return 1;
  }
}
