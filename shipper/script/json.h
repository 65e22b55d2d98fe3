// Lua values to JSON and back. Both throw an undeliverable Error that quotes none of the data.
#pragma once

#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "script/arguments.h"

namespace pgsluice {

// It also ends the walk of a table that contains itself.
inline constexpr int max_json_depth = 200;

// Pushes the value. A number that a double would alter is noted beside its table, so that
// LuaJsonWriter can write it with its own digits for as long as the script leaves it in place.
void push_json(const LuaState& state, lua_State* lua, std::string_view text);

class LuaJsonWriter {
 public:
  LuaJsonWriter(const LuaState& state, Arguments& arguments)
      : state_(state), arguments_(arguments) {}

  // Members are sorted by name, so equal tables give equal bytes. It lasts until the next call.
  std::string_view write(lua_State* lua, int index);

 private:
  // Each takes the value on top of the stack, and leaves it there.
  void append_value(lua_State* lua, int depth);
  void append_table(lua_State* lua, int depth);
  void append_string(std::string_view text);
  // Takes the key on top of the stack, and pops it. The table's noted numbers lie above the table.
  void append_member(lua_State* lua, int table, int depth);
  // Adds the table's names to names_, and returns how many items it has instead.
  int collect_keys(lua_State* lua, int table);

  const LuaState& state_;
  Arguments& arguments_;
  Buffer out_;
  std::vector<std::string_view> names_;  // Of every table that is open.
};

}  // namespace pgsluice
