// pgsluice adopt
#include "cli/commands.h"
#include "cli/servers.h"
#include "pipeline/decisions.h"

namespace pgsluice {
namespace {

void run(const Invocation& invocation) {
  const Config config = invocation.config();
  Servers servers(config);
  adopt(servers.environment(), invocation.has("--accept-gap"));
}

}  // namespace

Command adopt_command() {
  return {"adopt",
          "Start a checkpoint where an existing slot is",
          {{"--accept-gap", "", "Go on although changes may have been lost"}},
          run};
}

}  // namespace pgsluice
