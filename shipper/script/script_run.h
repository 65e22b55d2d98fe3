// One run of a script's top level in a Lua state of its own, and the calls that follow it.
#pragma once

#include <memory>
#include <string>

#include "config/sections/script.h"
#include "script/script.h"

namespace pgsluice {

class ScriptRun {
 public:
  virtual ~ScriptRun() = default;

  // The script's own faults are undeliverable Errors.
  virtual void run_top_level() = 0;
  virtual Verdict process(const Change& change) = 0;

  // False after a time-out, which also loses the memory that it held.
  virtual bool usable() const = 0;
  virtual size_t used_bytes() const = 0;
};

// Throws a configuration Error. `config` and `partition_count` must outlive the result.
std::unique_ptr<ScriptRun> compile_script(const ScriptConfig& config, const std::string& source,
                                          const Script::PartitionCount& partition_count);

}  // namespace pgsluice
