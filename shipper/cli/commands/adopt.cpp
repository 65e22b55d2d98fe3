// pgsluice adopt
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/servers.h"
#include "migrate/debezium_offset.h"
#include "pipeline/decisions.h"
#include "source/postgres/slot_copy.h"

namespace pgsluice {
namespace {

void run_adopt(const Invocation& invocation) {
  const Config config = invocation.config();
  Adoption adoption;
  adoption.accept_gap = invocation.has("--accept-gap");
  adoption.tables_are_copied = invocation.has("--from") || invocation.has("--copy-slot");
  if (invocation.has("--from"))
    adoption.from = read_debezium_offset(invocation.value("--from"), config.kafka.topic_prefix);
  Servers servers(config);
  const auto take_over = [&] { adopt(servers.environment(), adoption); };
  if (!invocation.has("--copy-slot")) return take_over();

  const std::string original = invocation.value("--copy-slot");
  with_slot_copy(config, original, take_over);
  log::warning(R"(the slot "{}" keeps WAL until you drop it; once pgsluice runs, do so with:)",
               original);
  fmt::print("SELECT pg_drop_replication_slot({});\n", in_quotes(original, '\''));
}

}  // namespace

Command adopt_command() {
  return {"adopt",
          "Start a checkpoint on an existing slot",
          {{"--from", "OFFSET", "Go on after Debezium's stored offset: a file, JSON or an LSN"},
           {"--copy-slot", "SLOT", "First make slot.name a copy of this slot, with our plugin"},
           {"--accept-gap", "", "Go on although changes may have been lost"}},
          run_adopt};
}

}  // namespace pgsluice
