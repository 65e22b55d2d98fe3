// pgsluice run
#include "pipeline/run.h"

#include <malloc.h>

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

// librdkafka makes four allocations for each record, and large ones for each request.
void tune_allocator() {
#ifdef __GLIBC__
  // Without fast bins, freed records merge at once, and the next ones lie side by side in memory.
  mallopt(M_MXFAST, 0);
  // Requests' buffers would go back to the kernel, and be faulted in again.
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
#endif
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
