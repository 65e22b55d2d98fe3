// Every command. Each is defined in commands/.
#pragma once

#include <vector>

#include "cli/command.h"

namespace pgsluice {

Command run_command();

Command init_command();

Command check_command();

Command tap_command();

Command status_command();

Command drop_command();

Command snapshot_command();

Command skip_command();

Command adopt_command();

Command import_debezium_command();

Command test_command();

// In the order of --help. The first is the default.
inline std::vector<Command> all_commands() {
  return {
      run_command(),              //
      init_command(),             //
      check_command(),            //
      tap_command(),              //
      status_command(),           //
      drop_command(),             //
      snapshot_command(),         //
      skip_command(),             //
      adopt_command(),            //
      import_debezium_command(),  //
      test_command(),             //
  };
}

}  // namespace pgsluice
