// What Process is given: fields, extra and meta.
//
// A script reads few of a row's columns, so fields, meta and meta.old are empty tables whose
// metatable calls back here for each value.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "model/change.h"
#include "script/lua_state.h"

namespace pgsluice {

std::optional<size_t> find_column(const Table& table, std::string_view name);
void push_extra(const LuaState& state, const Extra::Members& members);

class Arguments {
 public:
  Arguments(const LuaState& state, Unlogged unlogged) : state_(state), unlogged_(unlogged) {}

  // Each pushes one value. Tables made for an earlier change stop working.
  void push_table_name(const Change& change);
  void push_fields();
  void push_meta();

  // The metatable's functions, with their arguments on the stack of `lua`.
  void index(lua_State* lua);
  void assign(lua_State* lua);

  enum class Nulls : uint8_t { left_out, shown };
  // Pushes a plain table with all that the lazy one at `index` would give.
  void push_copy(lua_State* lua, int index, Nulls nulls);

  bool is_fields(int index) const;
  // Also true for meta.old.
  bool is_meta(int index) const;
  // The columns that the script has set to nil in `fields`.
  const std::vector<size_t>& cleared() const { return cleared_; }

 private:
  const void* push_lazy(lua_State* lua) const;
  const Row* row_behind(const void* table) const;
  bool is_cleared(const void* table, size_t column) const;
  void push_column(lua_State* lua, const Row* row, size_t column);
  void push_value(lua_State* lua, const Column& column, std::string_view bytes);
  void push_meta_member(lua_State* lua, std::string_view name);

  const LuaState& state_;
  Unlogged unlogged_;
  const Change* change_ = nullptr;
  const void* fields_ = nullptr;
  const void* meta_ = nullptr;
  const void* old_ = nullptr;
  std::vector<size_t> cleared_;
  Buffer text_;
};

}  // namespace pgsluice
