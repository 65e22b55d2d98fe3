// Runs the command, and turns its outcome into an exit code.
#include <csignal>
#include <tuple>

#include "base/log.h"
#include "cli/command_line.h"
#include "cli/commands.h"

namespace {

int exit_code_of(pgsluice::ErrorKind kind) {
  switch (kind) {
    case pgsluice::ErrorKind::configuration:
      return 2;
    case pgsluice::ErrorKind::gap:
      return 3;
    case pgsluice::ErrorKind::undeliverable:
      return 4;
    default:
      return 1;
  }
}

}  // namespace

int main(int argc, char** argv) {
  using namespace pgsluice;
  // hiredis writes to its socket without suppressing it.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  try {
    const auto typed = parse_command_line(all_commands(), {argv, static_cast<size_t>(argc)});
    if (typed) typed->first.run(typed->second);
    return 0;
  } catch (const Error& error) {
    log::write(log::Level::error, error);
    return exit_code_of(error.kind());
  } catch (const std::exception& error) {
    log::write(log::Level::error, error.what());
    return 1;
  }
}
