// pgsluice run
#include "pipeline/run.h"

#include "base/log.h"
#include "cli/commands.h"
#include "cli/servers.h"
#include "ops/signals.h"
#include "script/lua_script.h"

namespace pgsluice {
namespace {

void log_totals(const Counters& counters) {
  std::string totals = fmt::format("changes={} records={}", counters.changes, counters.records);
  for (const auto& [name, count] :
       {std::pair("filtered", counters.filtered),
        {"copied_rows", counters.copied_rows},
        {"left_to_copy", counters.left_to_copy},
        {"skipped_by_setting", counters.skipped_by_setting},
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

void run(const Invocation& invocation) {
  const Config config = invocation.config();
  Servers servers(config);
  const Environment environment = servers.environment();
  static Stop stop;
  stop_on_signal(stop, config.shutdown_timeout);
  const std::unique_ptr<Script> script =
      config.script.enabled() ? load_lua_script(config.script) : nullptr;
  run_pipeline(environment, script.get(), stop);
  log_totals(environment.counters);
}

}  // namespace

Command run_command() { return {"run", "Stream changes until stopped (the default)", {}, run}; }

}  // namespace pgsluice
