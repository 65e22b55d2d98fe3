#include "config/settings.h"

namespace pgsluice {

std::vector<Setting> script_settings(Config& config) {
  using namespace target;
  ScriptConfig& script = config.script;
  return {
      {"script.name", Path{&script.name}, "", "A Lua file that defines Process."},
      {"script.body", &script.body, "", "The script itself, in place of a file."},
      {"script.extra", &script.extra, "", "Any values; the fourth argument of Process."},
      {"script.unlogged", one_of(script.unlogged, {"error", "nil"}), "error",
       "What reading a column that PostgreSQL did not log gives."},
      {"script.time_limit_ms", between(script.time_limit, 50, day_ms), "5000",
       "Processor time for one call, or for the top level."},
      {"script.memory_limit_mb", between(script.memory_limit_mb, 1, 1'000'000), "256",
       "Memory for the script's Lua values."},
      {"script.allow_files", &script.allow_files, "false",
       "Grant io, dofile, loadfile and require for Lua modules."},
      {"script.allow_processes", &script.allow_processes, "false",
       "Grant os.execute, os.getenv and io.popen."},
      {"script.allow_ffi", &script.allow_ffi, "false",
       "Grant the FFI and C modules, and so everything that the process can do."},
  };
}

}  // namespace pgsluice
