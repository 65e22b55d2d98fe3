// pgsluice snapshot
#include "base/log.h"
#include "cli/commands.h"
#include "source/postgres/copy_requests.h"

namespace pgsluice {
namespace {

void run_snapshot(const Invocation& invocation) {
  const std::string table = invocation.value("TABLE");
  send_copy_request(invocation.config(), table, invocation.value("--where"));
  log::info("the shipper will copy {}; its log shows the progress", table);
}

}  // namespace

Command snapshot_command() {
  return {"snapshot",
          "Ask the running shipper to copy a table again",
          {{"TABLE", "TABLE", "As schema.table", Argument::Count::required},
           {"--where", "SQL", "Copy only the rows that meet this condition"}},
          run_snapshot};
}

}  // namespace pgsluice
