// pgsluice run
#include "pipeline/run.h"

#include "base/allocator.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/servers.h"
#include "ops/monitor.h"
#include "ops/signals.h"
#include "script/lua_script.h"
#include "source/inspect/inspector.h"

namespace pgsluice {
namespace {

void log_totals(const Counters& counters) {
  std::string totals;
  for (const NamedCounter& counter : named_counters) {
    const uint64_t count = counters.*counter.member;
    if (count > 0 || counter.member == &Counters::changes || counter.member == &Counters::records)
      totals += fmt::format(" {}={}", counter.name, count);
  }
  log::info("stopped:{}", totals);
}

void run_service(const Invocation& invocation) {
  tune_allocator();
  const Config config = invocation.config();
  Servers servers(config);
  const Environment environment = servers.environment();
  static Stop stop;
  stop_on_signal(stop, config.shutdown_timeout);
  const std::unique_ptr<Script> script =
      config.script.enabled() ? load_lua_script(config.script) : nullptr;
  const Monitor monitor(config, invocation.config_file, environment.board,
                        [config] { return Inspector(config).usage(); });
  run_pipeline(environment, script.get(), stop);
  log_totals(environment.counters);
}

}  // namespace

Command run_command() {
  return {"run", "Stream changes until stopped (the default)", {}, run_service};
}

}  // namespace pgsluice
