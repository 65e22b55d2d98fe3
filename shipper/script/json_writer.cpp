#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/bytes.h"
#include "base/json_text.h"
#include "script/json.h"

namespace pgsluice {
namespace {

Error no_json_for(const std::string& what) {
  return {ErrorKind::undeliverable, "JSON cannot hold " + what,
          "It holds UTF-8 strings, numbers, booleans, NULL, and tables whose keys are either all "
          "names or the numbers from 1 up. Write NULL for a gap in a list."};
}

}  // namespace

std::string_view LuaJsonWriter::write(lua_State* lua, int index) {
  out_.clear();
  names_.clear();
  lua_pushvalue(lua, index);
  append_value(lua, 0);
  lua_pop(lua, 1);
  return out_.view();
}

void LuaJsonWriter::append_value(lua_State* lua, int depth) {
  const int type = lua_type(lua, -1);
  if (type == LUA_TSTRING) return append_string(lua_text(lua, -1));
  if (type == LUA_TTABLE) return append_table(lua, depth + 1);
  if (type == LUA_TBOOLEAN) return out_.append(lua_toboolean(lua, -1) != 0 ? "true" : "false");
  if (type == LUA_TNIL || state_.is(lua, -1, LuaState::Sentinel::null)) return out_.append("null");
  if (const double number = lua_tonumber(lua, -1); type == LUA_TNUMBER && !std::isfinite(number)) {
    if (std::isnan(number)) return append_string("NaN");
    return append_string(number > 0 ? "Infinity" : "-Infinity");
  }
  const auto digits = state_.number_text(lua, -1);
  if (!digits) throw no_json_for(fmt::format("a {}", luaL_typename(lua, -1)));
  out_.append(*digits);
}

void LuaJsonWriter::append_string(std::string_view text) {
  if (!is_utf8(text)) throw no_json_for("a string that is not UTF-8");
  append_json_string(out_, text);
}

void LuaJsonWriter::append_table(lua_State* lua, int depth) {
  if (depth > max_json_depth || lua_checkstack(lua, LUA_MINSTACK) == 0) {
    throw no_json_for(fmt::format(
        "a table that contains itself, or has more than {} levels of nesting", max_json_depth));
  }
  const int top = lua_gettop(lua);
  if (state_.has_metatable(lua, top, LuaState::Helper::lazy_metatable))
    arguments_.push_copy(lua, top, Arguments::Nulls::shown);
  const int table = lua_gettop(lua);
  state_.push(lua, LuaState::Helper::noted_digits);
  lua_pushvalue(lua, table);
  lua_rawget(lua, -2);
  lua_remove(lua, -2);

  const size_t first = names_.size();
  const int items = collect_keys(lua, table);
  const size_t end = names_.size();
  const bool is_array =
      items > 0 ||
      (first == end && state_.has_metatable(lua, table, LuaState::Helper::array_metatable));
  out_.append(is_array ? '[' : '{');
  for (int item = 1; item <= items; ++item) {
    if (item > 1) out_.append(',');
    lua_pushinteger(lua, item);
    append_member(lua, table, depth);
  }
  std::sort(names_.begin() + static_cast<ptrdiff_t>(first), names_.end());
  for (size_t i = first; i < end; ++i) {
    if (i > first) out_.append(',');
    append_string(names_[i]);
    out_.append(':');
    push_text(lua, names_[i]);
    append_member(lua, table, depth);
  }
  out_.append(is_array ? ']' : '}');
  names_.resize(first);
  lua_settop(lua, top);
}

int LuaJsonWriter::collect_keys(lua_State* lua, int table) {
  int items = 0;
  double highest = 0;
  bool named = false;
  for (lua_pushnil(lua); lua_next(lua, table) != 0; lua_pop(lua, 1)) {
    if (lua_type(lua, -2) == LUA_TSTRING) {
      named = true;
      if (!state_.is(lua, -1, LuaState::Sentinel::remove)) names_.push_back(lua_text(lua, -2));
      continue;
    }
    const double key = lua_type(lua, -2) == LUA_TNUMBER ? lua_tonumber(lua, -2) : 0;
    if (key < 1 || std::trunc(key) != key)
      throw no_json_for(fmt::format("that {} as a table's key", luaL_typename(lua, -2)));
    highest = std::max(highest, key);
    ++items;
  }
  if (items > 0 && named) throw no_json_for("a table with both names and numbers as keys");
  if (highest != items) throw no_json_for("a list with a gap");
  return items;
}

void LuaJsonWriter::append_member(lua_State* lua, int table, int depth) {
  // Tables that share their members take little memory, but can make endless text.
  if (out_.size() > state_.limit_bytes()) {
    throw Error(ErrorKind::undeliverable, "a table's JSON is larger than script.memory_limit_mb",
                "Look for a table that it holds many times over, or raise the limit.");
  }
  const int key = lua_gettop(lua);
  std::string_view digits;
  if (lua_istable(lua, table + 1)) {
    lua_pushvalue(lua, key);
    lua_rawget(lua, table + 1);
    digits = lua_text(lua, -1);
  }
  lua_pushvalue(lua, key);
  lua_rawget(lua, table);
  if (!digits.empty() && lua_type(lua, -1) == LUA_TNUMBER &&
      parse_number<double>(digits).value_or(0) == lua_tonumber(lua, -1)) {
    out_.append(digits);
  } else {
    append_value(lua, depth);
  }
  lua_settop(lua, key - 1);
}

}  // namespace pgsluice
