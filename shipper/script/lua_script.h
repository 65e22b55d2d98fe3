// The user's script on LuaJIT. docs/script.md is its contract.
#pragma once

#include <memory>

#include "config/sections/script.h"
#include "script/script.h"

namespace pgsluice {

// Throws a configuration Error if it cannot be read or compiled. `config` must outlive the result.
std::unique_ptr<Script> load_lua_script(const ScriptConfig& config);

}  // namespace pgsluice
