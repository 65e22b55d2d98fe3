// pgsluice status
#include "base/log.h"
#include "cli/commands.h"
#include "cli/stored_state.h"
#include "ops/status_page.h"
#include "ops/status_socket.h"
#include "source/inspect/inspector.h"

namespace pgsluice {
namespace {

void add_checkpoint(Report& report, const Checkpoint& checkpoint) {
  const std::optional<Mark>& mark = checkpoint.head.mark;
  if (!mark) return;
  report.status.delivered = mark->position;
  if (report.slot && report.slot->lag_bytes == 0) {
    report.lag_s = 0;
  } else if (report.state == State::stopped && mark->witness.time_us != 0) {
    // The next commit may have come at any time after this one.
    const std::chrono::duration<double> age =
        SystemClock().wall_time() - WallTime(std::chrono::microseconds(mark->witness.time_us));
    report.lag_s = std::max(age.count(), 0.0);
  }
  for (const auto& [table, memory] : checkpoint.tables) {
    if (!memory.copy || memory.copy->state == Copy::State::done) continue;
    ++report.status.unfinished_copies;
    if (memory.copy->state == Copy::State::running)
      report.status.copy = CopyProgress{table.qualified(), memory.copy->rows, 0};
  }
}

Report ask_the_servers(const Config& config) {
  Inspector inspector(config);
  const std::optional<Slot> slot = inspector.slot();
  Report report;
  report.slot = inspector.usage();
  report.state = slot && slot->active ? State::elsewhere : State::stopped;
  report.reason = !slot          ? "there is no slot"
                  : slot->active ? "the slot has a reader, but no shipper with this configuration "
                                   "file answers this user on this machine"
                                 : "nothing reads the slot";
  try {
    const std::optional<Checkpoint> checkpoint = read_stored_state(config).checkpoint();
    if (checkpoint) add_checkpoint(report, *checkpoint);
    if (report.state == State::elsewhere) return report;
    if (const auto error = find_obstacle(config, checkpoint, inspector.identify(), slot))
      report.status.last_error = fmt::format("{}. {}", error->what(), error->hint());
  } catch (const Error& error) {
    log::write(log::Level::warning, error.within("the checkpoint is left out"));
  }
  return report;
}

void run_status(const Invocation& invocation) {
  const Config config = invocation.config();
  std::optional<std::string> json =
      ask_for_status(status_socket_name(invocation.config_file, config.slot.name));
  if (!json) json = status_json(ask_the_servers(config), config.slot.name);
  fmt::print("{}", invocation.has("--json") ? *json : status_text(*json));
}

}  // namespace

Command status_command() {
  return {"status",
          "Show the stream's state, lag, retained WAL and last error",
          {{"--json", "", "Write one JSON object"}},
          run_status};
}

}  // namespace pgsluice
