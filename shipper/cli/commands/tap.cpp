// pgsluice tap
#include "base/log.h"
#include "base/repeat.h"
#include "cli/commands.h"
#include "cli/record_line.h"
#include "cli/servers.h"
#include "ops/signals.h"
#include "pipeline/stream.h"
#include "script/lua_script.h"
#include "sink/preview.h"
#include "source/inspect/rehearsal.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

// The real PostgreSQL, and the terminal in place of Kafka.
class Tap final : public Connector {
 public:
  Tap(const Config& config, int32_t partitions, ShowRecord show)
      : config_(config), servers_(config), partitions_(partitions), show_(std::move(show)) {}

  std::unique_ptr<Source> source() override { return open_server_source(config_, lessons_); }
  std::unique_ptr<Cluster> cluster() override { return open_preview_cluster(partitions_); }
  std::unique_ptr<Store> store() override { return nullptr; }
  std::unique_ptr<Sink> sink(const SourceId& /*source*/) override {
    return open_preview_sink(show_);
  }
  std::unique_ptr<Encoder> encoder(const Server& server, const Query& query) override {
    return servers_.encoder(server, query);
  }

  // One session only: a second would have a new slot, and pass over changes in silence.
  void run(Script* script, Stop& stop) {
    const Environment real = servers_.environment();
    Session session({config_, *this, real.clock, real.counters, real.board},
                    Session::IfSlotIsActive::refuse);
    if (script != nullptr)
      script->start([this](std::string_view /*topic*/) { return partitions_; });
    session.create_slot_if_new();
    const Slot slot = session.source->slot().value_or(Slot());
    session.source->start();
    Stream(session, script, slot, Mark::starting_at(slot.confirmed)).run(stop);
  }

 private:
  const Config& config_;
  Servers servers_;
  SourceLessons lessons_{.patterns_checked = true};
  int32_t partitions_;
  ShowRecord show_;
};

Config tap_config(const Invocation& invocation) {
  Config config = invocation.config();
  config.snapshot.mode = invocation.has("--snapshot") ? SnapshotMode::initial : SnapshotMode::never;
  show_avro_as_json(config.output);
  return config;
}

void run_tap(const Invocation& invocation) {
  const int32_t partitions = invocation.count("--partitions", 1, 100'000);
  const int32_t limit = invocation.count("--limit", 0, INT32_MAX);
  const Config real = tap_config(invocation);
  static Stop signals;
  stop_on_signal(signals, real.shutdown_timeout);
  const std::unique_ptr<Script> script =
      real.script.enabled() ? load_lua_script(real.script) : nullptr;

  Rehearsal rehearsal(real);
  signals.needs_drain = true;
  // A new slot can wait for long, so a signal is not left to the pipeline's thread.
  const std::jthread watcher = repeat(20ms, [&] {
    if (!signals.requested && !signals.reload_requested) return;
    rehearsal.clean_up();
    std::_Exit(EXIT_SUCCESS);
  });

  Stop done;
  int64_t shown = 0;
  Tap(rehearsal.config(), partitions, [&](const std::string& topic, const Record& record) {
    if (done.requested) return;
    const std::string line = record_line(topic, record);
    log::end_progress();
    const bool written = std::fputs(line.c_str(), stdout) >= 0 && std::fflush(stdout) == 0;
    done.requested = !written || ++shown == limit;
  }).run(script.get(), done);
}

}  // namespace

Command tap_command() {
  return {
      "tap",
      "Print the records that would be produced, without Kafka or the real slot",
      {{"--snapshot", "", "Show the rows that the tables already have, too"},
       {"--limit", "COUNT", "Stop after this many records"},
       {"--partitions", "COUNT", "Take every topic to have this many partitions; 1 unless given"}},
      run_tap};
}

}  // namespace pgsluice
