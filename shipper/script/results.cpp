#include "script/results.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/bytes.h"
#include "model/headers.h"
#include "model/identity.h"

namespace pgsluice {
namespace {

Error wrong_shape(const std::string& problem) {
  return {
      ErrorKind::undeliverable, "Process returned " + problem,
      "It must return { topic = partition, ... } or nil, and may add { field = value, ... } and "
      "then { key = ..., value = ..., headers = { name = value, ... } }."};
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
  if (destinations_.empty()) return {};
  if (is_given(state_.get(), first + 1, "fields")) read_edits(change, first + 1);
  Verdict verdict{destinations_, std::span(edits_).first(edit_count_)};
  if (is_given(state_.get(), first + 2, "record")) read_record(first + 2, verdict);
  return verdict;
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
                  text ? std::string(*text) : fmt::format("a {}", luaL_typename(lua, -1)), topic));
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
  } else if (type == LUA_TTABLE) {
    edit.bytes = json_.write(lua, -1);
  } else if (type == LUA_TBOOLEAN) {
    edit.bytes = lua_toboolean(lua, -1) != 0 ? "true" : "false";
  } else if (type == LUA_TNUMBER && !std::isfinite(lua_tonumber(lua, -1))) {
    Buffer bytes;
    append_big_endian(bytes, lua_tonumber(lua, -1));
    edit.type = Type::real;
    edit.bytes = bytes.view();
  } else if (state_.is(lua, -1, LuaState::Sentinel::null)) {
    edit.action = Edit::Action::set_null;
  } else if (state_.is(lua, -1, LuaState::Sentinel::remove)) {
    edit.action = Edit::Action::remove;
  } else if (const auto digits = state_.number_text(lua, -1)) {
    edit.bytes = *digits;
  } else {
    throw wrong_shape(
        fmt::format("a {} as the field {}, not a string, number, boolean, table, NULL or REMOVE",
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

void Results::read_record(int table, Verdict& verdict) {
  lua_State* lua = state_.get();
  if (arguments_.is_fields(table) || arguments_.is_meta(table))
    throw wrong_shape("fields or meta in place of its record");
  const auto read_part = [&](Buffer& kept) {
    const auto bytes = read_bytes();
    kept.clear();
    kept.append(bytes.value_or(""));
    return Override{true, bytes ? std::optional(kept.view()) : std::nullopt};
  };
  for_each_member(lua, table, "record's part", [&](std::string_view name) {
    if (name == "key") {
      verdict.key = read_part(key_);
    } else if (name == "value") {
      verdict.value = read_part(value_);
    } else if (name != "headers") {
      throw wrong_shape(fmt::format("a record with {}, which is not key, value or headers", name));
    } else if (is_given(lua, -1, "headers")) {
      read_headers(lua_gettop(lua));
      verdict.headers = headers_.view();
    }
  });
}

void Results::read_headers(int table) {
  lua_State* lua = state_.get();
  if (arguments_.is_fields(table) || arguments_.is_meta(table))
    throw wrong_shape("fields or meta in place of its headers");
  header_names_.clear();
  for_each_member(lua, table, "header", [&](std::string_view name) {
    // A forged identity would make read-back skip a record.
    if (name == identity_header)
      throw wrong_shape(fmt::format("the header {}, which only pgsluice may set", name));
    if (name.contains('\0') || !is_utf8(name))
      throw wrong_shape("a header whose name has a zero byte or is not UTF-8");
    header_names_.push_back(name);
  });
  std::sort(header_names_.begin(), header_names_.end());
  headers_.clear();
  for (const std::string_view name : header_names_) {
    push_text(lua, name);
    lua_rawget(lua, table);
    append_header(headers_, name, read_bytes());
    lua_pop(lua, 1);
  }
}

std::optional<std::string_view> Results::read_bytes() {
  lua_State* lua = state_.get();
  if (lua_type(lua, -1) == LUA_TSTRING) return lua_text(lua, -1);
  if (state_.is(lua, -1, LuaState::Sentinel::null)) return std::nullopt;
  return json_.write(lua, -1);
}

}  // namespace pgsluice
