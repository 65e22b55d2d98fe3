// The Lua script, its limits and its grants.
#pragma once

#include <variant>

#include "config/values.h"

namespace pgsluice {

// A value under [script.extra]. A list's members have empty names.
struct Extra {
  using Members = std::vector<Extra>;

  std::string name;
  std::variant<Members, bool, int64_t, double, std::string> value;
};

enum class Unlogged { error, nil };

struct ScriptConfig {
  std::string name;
  std::string body;
  Unlogged unlogged{};
  Milliseconds time_limit{};
  int64_t memory_limit_mb = 0;
  bool allow_files = false;
  bool allow_processes = false;
  bool allow_ffi = false;
  Extra::Members extra;

  bool enabled() const { return !name.empty() || !body.empty(); }
};

}  // namespace pgsluice
