// pgsluice import-debezium
#include <cstdio>

#include "base/log.h"
#include "cli/commands.h"
#include "migrate/connector_file.h"
#include "migrate/debezium_import.h"

namespace pgsluice {
namespace {

void run_import_debezium(const Invocation& invocation) {
  const Imported imported = import_debezium(
      read_connect_file(invocation.value("FILE")),
      invocation.has("--worker") ? read_connect_file(invocation.value("--worker")) : Options());
  size_t differences = 0;
  std::string comments;
  for (const auto& [effect, text] : imported.remarks) {
    const bool differs = effect == Translation::Effect::other_output;
    const std::string line = (differs ? "CHANGES THE OUTPUT: " : "") + text;
    log::write(differs ? log::Level::warning : log::Level::info, line);
    comments += fmt::format("# {}\n", line);
    differences += differs ? 1 : 0;
  }
  fmt::print("{}{}{}\n", comments, comments.empty() ? "" : "\n", imported.toml);
  if (std::fflush(stdout) != 0) throw Error(ErrorKind::permanent, "cannot write the configuration");
  if (differences > 0) {
    throw Error(ErrorKind::configuration,
                fmt::format("{} setting(s) could not be carried over, so consumers would notice",
                            differences),
                "The TOML has all the rest, and lists them at its top.");
  }
  log::info("next: stop the connector, and run pgsluice adopt --from OFFSET{}",
            imported.slot_to_copy.empty() ? "" : " --copy-slot " + imported.slot_to_copy);
}

}  // namespace

Command import_debezium_command() {
  return {"import-debezium",
          "Print a Debezium connector's settings as a configuration",
          {{"FILE", "FILE", "The connector's JSON or properties", Argument::Count::required},
           {"--worker", "FILE", "The Connect worker's properties, for its brokers and converters"}},
          run_import_debezium};
}

}  // namespace pgsluice
