// pgsluice test
#include "base/log.h"
#include "cli/commands.h"
#include "cli/dry_run/dry_run.h"
#include "cli/dry_run/expectation.h"
#include "cli/dry_run/rows_file.h"
#include "cli/record_line.h"
#include "config/load.h"
#include "script/lua_script.h"

namespace pgsluice {
namespace {

// With a script and no --config, the machine's own configuration must not change the result.
Config config_of(const Invocation& invocation) {
  const bool alone =
      invocation.has("--script") && invocation.config_file == Invocation().config_file;
  Config config = alone ? load_config("/dev/null", {{"PGSLUICE_TABLES_INCLUDE", "*"},
                                                    {"PGSLUICE_KAFKA_TOPIC_PREFIX", "test"}})
                        : invocation.config();
  if (invocation.has("--script")) config.script.name = invocation.value("--script");
  show_avro_as_json(config.output);
  return config;
}

void run_test(const Invocation& invocation) {
  const Config config = config_of(invocation);
  const RowsFile rows(invocation.value("ROWS"));
  const std::unique_ptr<Script> script =
      config.script.enabled() ? load_lua_script(config.script) : nullptr;
  Outcome outcome;
  DryRun dry_run(config, script.get(), invocation.count("--partitions", 12, 100'000),
                 [&](const std::string& topic, const Record& record) {
                   outcome.records.push_back(record_line(topic, record));
                 });
  size_t checked = 0;
  size_t failed = 0;
  for (const RowsFile::Case& each : rows.cases()) {
    outcome = {};
    try {
      dry_run.deliver(each.change);
    } catch (const Error& error) {
      outcome.error = error;
    }
    const Names problems = differences(*each.entry, outcome);
    for (const std::string& problem : problems) log::warning("{}: {}", each.place, problem);
    checked += has_expectation(*each.entry) ? 1U : 0U;
    failed += problems.empty() ? 0U : 1U;
    if (has_expectation(*each.entry) && problems.empty()) continue;
    for (const std::string& record : outcome.records) fmt::print("{}", record);
  }
  if (failed > 0) {
    throw Error(ErrorKind::permanent,
                fmt::format("{} of {} change(s) failed", failed, rows.cases().size()));
  }
  if (checked > 0) log::info("{} change(s) gave what was expected", checked);
}

}  // namespace

Command test_command() {
  return {
      "test",
      "Run the script on changes from a file, with no server, and print or check the records",
      {{"ROWS", "ROWS", "The changes, in JSON", Argument::Count::required},
       {"--script", "FILE", "In place of the configured script; --config is then optional"},
       {"--partitions", "COUNT", "Take every topic to have this many partitions; 12 unless given"}},
      run_test};
}

}  // namespace pgsluice
