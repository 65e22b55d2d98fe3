#include "script/results.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/bytes.h"

namespace pgsluice {
namespace {

Error wrong_shape(const std::string& problem) {
  return {
      ErrorKind::undeliverable, "Process returned " + problem,
      "It must return { topic = partition, ... } or nil, and then { field = value, ... } or nil."};
}

// True for a table and false for nothing.
bool is_given(lua_State* lua, int index, std::string_view what) {
  if (lua_toboolean(lua, index) == 0) return false;
  if (lua_istable(lua, index)) return true;
  throw wrong_shape(fmt::format("a {} as its {}, not a table", luaL_typename(lua, index), what));
}

// Calls `visit` with each key, while its value is on top of the stack.
template <class Visit>
void for_each_member(lua_State* lua, int table, std::string_view what, const Visit& visit) {
  for (lua_pushnil(lua); lua_next(lua, table) != 0; lua_pop(lua, 1)) {
    if (lua_type(lua, -2) != LUA_TSTRING) {
      throw wrong_shape(
          fmt::format("a {} as the name of a {}, not a string", luaL_typename(lua, -2), what));
    }
    visit(lua_text(lua, -2));
  }
}

}  // namespace

Verdict Results::read(const Change& change, int first) {
  destinations_.clear();
  edit_count_ = 0;
  if (is_given(state_.get(), first, "topics")) read_destinations(first);
  if (!destinations_.empty() && is_given(state_.get(), first + 1, "fields"))
    read_edits(change, first + 1);
  return {destinations_, std::span(edits_).first(edit_count_)};
}

void Results::read_destinations(int table) {
  if (arguments_.is_fields(table)) throw wrong_shape("fields in place of its topics");
  if (arguments_.is_meta(table)) throw wrong_shape("meta or meta.old in place of its topics");
  for_each_member(state_.get(), table, "topic", [&](std::string_view topic) {
    destinations_.push_back({topic, read_partition(topic)});
  });
  // Lua's order differs from run to run.
  std::sort(destinations_.begin(), destinations_.end(),
            [](const Destination& a, const Destination& b) { return a.topic < b.topic; });
}

int32_t Results::read_partition(std::string_view topic) {
  lua_State* lua = state_.get();
  const auto text = state_.number_text(lua, -1);
  const auto partition = parse_number<int32_t>(text.value_or(""));
  if (partition >= Destination::any_partition) return *partition;
  throw wrong_shape(
      fmt::format("{} as the partition of the topic {}, not a whole number from -1 up",
                  text.value_or(fmt::format("a {}", luaL_typename(lua, -1))), topic));
}

void Results::read_edits(const Change& change, int table) {
  lua_State* lua = state_.get();
  const Table& shape = *change.table;
  if (arguments_.is_meta(table)) throw wrong_shape("meta or meta.old in place of its fields");
  for_each_member(lua, table, "field",
                  [&](std::string_view name) { read_value(add_edit(shape, name), change); });
  if (arguments_.is_fields(table)) {
    for (const size_t column : arguments_.cleared()) {
      push_text(lua, shape.columns[column].name);
      lua_rawget(lua, table);
      if (lua_isnil(lua, -1))
        add_edit(shape, shape.columns[column].name).action = Edit::Action::remove;
      lua_pop(lua, 1);
    }
  }
  const std::span edits = std::span(edits_).first(edit_count_);
  std::sort(edits.begin(), edits.end(),
            [](const Edit& a, const Edit& b) { return a.name < b.name; });
  for (const Edit& edit : edits) {
    if (edit.action == Edit::Action::remove &&
        std::find(shape.key.begin(), shape.key.end(), edit.column) != shape.key.end()) {
      throw Error(
          ErrorKind::undeliverable,
          fmt::format("the script removed the field {}, which is part of the key", edit.name),
          "Different rows would share a key. Overwrite it instead, with a hash for example.");
    }
  }
}

Edit& Results::add_edit(const Table& table, std::string_view name) {
  if (edit_count_ == edits_.size()) edits_.emplace_back();
  Edit& edit = edits_[edit_count_++];
  edit.name = name;
  edit.column = find_column(table, name);
  edit.action = Edit::Action::set;
  edit.type = Type::json;
  if (!edit.column && !is_utf8(name)) throw wrong_shape("a field whose name is not UTF-8");
  return edit;
}

void Results::read_value(Edit& edit, const Change& change) {
  lua_State* lua = state_.get();
  const int type = lua_type(lua, -1);
  if (type == LUA_TSTRING) {
    read_string(edit, change);
  } else if (type == LUA_TBOOLEAN) {
    edit.bytes = lua_toboolean(lua, -1) != 0 ? "true" : "false";
  } else if (type == LUA_TNUMBER && !std::isfinite(lua_tonumber(lua, -1))) {
    Buffer bytes;
    append_big_endian(bytes, lua_tonumber(lua, -1));
    edit.type = Type::real;
    edit.bytes = bytes.view();
  } else if (state_.is(-1, LuaState::Sentinel::null)) {
    edit.action = Edit::Action::set_null;
  } else if (state_.is(-1, LuaState::Sentinel::remove)) {
    edit.action = Edit::Action::remove;
  } else if (const auto digits = state_.number_text(lua, -1)) {
    edit.bytes = *digits;
  } else {
    throw wrong_shape(
        fmt::format("a {} as the field {}, not a string, number, boolean, NULL or REMOVE",
                    luaL_typename(lua, -1), edit.name));
  }
}

// A string that stands for a column's value keeps that column's form where it can.
void Results::read_string(Edit& edit, const Change& change) {
  edit.bytes = lua_text(state_.get(), -1);
  const Type column_type = edit.column ? change.table->columns[*edit.column].type : Type::text;
  edit.type = column_type;
  if (column_type == Type::bytea) return;
  if (!is_utf8(edit.bytes)) {
    throw Error(
        ErrorKind::undeliverable,
        fmt::format("Process returned a string that is not UTF-8 as the field {}", edit.name),
        "string.sub counts bytes, and can cut a character in two.");
  }
  if (column_type == Type::json && is_json(edit.bytes)) return;
  const Row* row = change.row();
  if (column_type == Type::array && row != nullptr &&
      row->values[*edit.column] == Value{edit.bytes})
    return;
  edit.type = Type::text;
}

}  // namespace pgsluice
