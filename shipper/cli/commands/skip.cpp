// pgsluice skip
#include "cli/commands.h"
#include "cli/servers.h"
#include "pipeline/decisions.h"

namespace pgsluice {
namespace {

void run_skip(const Invocation& invocation) {
  const std::string text = invocation.value("POSITION");
  const auto position = parse_position(text);
  if (!position) {
    throw Error(ErrorKind::configuration, '"' + text + "\" is not a position",
                "Copy it from the error. It looks like 0/1A2B3C4:0/1A2B000:0.");
  }
  const Config config = invocation.config();
  Servers servers(config);
  skip(servers.environment(), *position);
}

}  // namespace

Command skip_command() {
  return {"skip",
          "Give up the change that stopped the stream",
          {{"POSITION", "POSITION", "As the error gave it", Argument::Count::required}},
          run_skip};
}

}  // namespace pgsluice
