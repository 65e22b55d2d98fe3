#include "script/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/bytes.h"
#include "model/values.h"

namespace pgsluice {
namespace {

constexpr std::array<std::string_view, 10> meta_members{
    "hash", "partition_hash", "old",     "missing", "schema", "name", "lsn",
    "xid",  "commit_time",    "snapshot"};

struct Lookup {
  std::string qualified_name;
  std::unordered_map<std::string_view, size_t> columns;
};

const Lookup& lookup_of(const Table& table) {
  return table.derived<Lookup>([&] {
    Lookup lookup{table.name.qualified(), {}};
    for (size_t i = 0; i < table.columns.size(); ++i) lookup.columns[table.columns[i].name] = i;
    return lookup;
  });
}

bool is_known(const Row* row, size_t column) {
  return row != nullptr && row->values[column].known();
}

// A float4 arrives as the number that its text shows, so 0.1 equals 0.1.
double real_of(std::string_view bytes, Buffer& text) {
  if (bytes.size() == sizeof(double)) return read_big_endian<double>(bytes);
  text.append_number(read_big_endian<float>(bytes));
  return parse_number<double>(text.view()).value_or(0);
}

}  // namespace

std::optional<size_t> find_column(const Table& table, std::string_view name) {
  const auto& columns = lookup_of(table).columns;
  const auto found = columns.find(name);
  return found != columns.end() ? std::optional(found->second) : std::nullopt;
}

void push_extra(const LuaState& state, const Extra::Members& members) {
  lua_State* lua = state.get();
  luaL_checkstack(lua, 8, "script.extra is nested too deeply");
  lua_newtable(lua);
  int items = 0;
  for (const Extra& member : members) {
    if (member.name.empty()) {
      lua_pushinteger(lua, ++items);
    } else {
      push_text(lua, member.name);
    }
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (std::is_same_v<T, Extra::Members>) push_extra(state, value);
          if constexpr (std::is_same_v<T, bool>) lua_pushboolean(lua, value);
          if constexpr (std::is_same_v<T, int64_t>) state.push_integer(lua, value);
          if constexpr (std::is_same_v<T, double>) lua_pushnumber(lua, value);
          if constexpr (std::is_same_v<T, std::string>) push_text(lua, value);
        },
        member.value);
    lua_rawset(lua, -3);
  }
}

void Arguments::push_table_name(const Change& change) {
  change_ = &change;
  fields_ = meta_ = old_ = nullptr;
  cleared_.clear();
  push_text(state_.get(), lookup_of(*change.table).qualified_name);
}

void Arguments::push_fields() { fields_ = push_lazy(state_.get()); }
void Arguments::push_meta() { meta_ = push_lazy(state_.get()); }

const void* Arguments::push_lazy(lua_State* lua) const {
  lua_newtable(lua);
  state_.push(lua, LuaState::Helper::lazy_metatable);
  lua_setmetatable(lua, -2);
  return lua_topointer(lua, -1);
}

bool Arguments::is_fields(int index) const { return lua_topointer(state_.get(), index) == fields_; }

bool Arguments::is_meta(int index) const {
  const void* table = lua_topointer(state_.get(), index);
  return table == meta_ || table == old_;
}

const Row* Arguments::row_behind(const void* table) const {
  if (table == fields_) return change_->row();
  if (table == old_) return change_->before;
  throw Error(ErrorKind::undeliverable, "the script read fields or meta of an earlier call",
              "They last for one call. To keep a row, copy it with pairs().");
}

bool Arguments::is_cleared(const void* table, size_t column) const {
  return table == fields_ && std::find(cleared_.begin(), cleared_.end(), column) != cleared_.end();
}

void Arguments::index(lua_State* lua) {
  const void* table = lua_topointer(lua, 1);
  if (lua_type(lua, 2) != LUA_TSTRING) return lua_pushnil(lua);
  const std::string_view name = lua_text(lua, 2);
  if (table == meta_) return push_meta_member(lua, name);
  const Row* row = row_behind(table);
  const auto column = find_column(*change_->table, name);
  if (!column || is_cleared(table, *column)) return lua_pushnil(lua);
  if (!is_known(row, *column) && unlogged_ == Unlogged::error) {
    throw Error(
        ErrorKind::undeliverable,
        fmt::format("the script read the column {}, which PostgreSQL did not log for this change",
                    name),
        R"(Set REPLICA IDENTITY FULL on the table for changes to come, or look at meta.missing )"
        R"(first, or set script.unlogged = "nil".)");
  }
  push_column(lua, row, *column);
}

void Arguments::assign(lua_State* lua) {
  // Overwriting a column and then setting it to nil must not bring the original back.
  if (lua_topointer(lua, 1) == fields_ && lua_type(lua, 2) == LUA_TSTRING) {
    const auto column = find_column(*change_->table, lua_text(lua, 2));
    if (column && !is_cleared(fields_, *column)) cleared_.push_back(*column);
  }
  lua_rawset(lua, 1);
}

void Arguments::push_copy(lua_State* lua, int index, Nulls nulls) {
  const void* table = lua_topointer(lua, index);
  lua_newtable(lua);
  if (table == meta_) {
    for (const std::string_view name : meta_members) {
      push_text(lua, name);
      push_meta_member(lua, name);
      lua_rawset(lua, -3);
    }
  } else {
    const Row* row = row_behind(table);
    for (size_t column = 0; column < change_->table->columns.size(); ++column) {
      if (is_cleared(table, column) || !is_known(row, column)) continue;
      push_text(lua, change_->table->columns[column].name);
      if (nulls == Nulls::shown && row->values[column].state == Value::State::null) {
        state_.push(lua, LuaState::Sentinel::null);
      } else {
        push_column(lua, row, column);
      }
      lua_rawset(lua, -3);
    }
  }
  // What the script has assigned.
  for (lua_pushnil(lua); lua_next(lua, index) != 0;) {
    lua_pushvalue(lua, -2);
    lua_insert(lua, -2);
    lua_rawset(lua, -4);
  }
}

void Arguments::push_column(lua_State* lua, const Row* row, size_t column) {
  if (!is_known(row, column) || row->values[column].state == Value::State::null)
    return lua_pushnil(lua);
  push_value(lua, change_->table->columns[column], row->values[column].bytes);
}

void Arguments::push_value(lua_State* lua, const Column& column, std::string_view bytes) {
  text_.clear();
  switch (column.type) {
    case Type::text:
    case Type::json:
    case Type::array:
    case Type::bytea:
      return push_text(lua, bytes);
    case Type::boolean:
      return lua_pushboolean(lua, read_big_endian<uint8_t>(bytes));
    case Type::integer:
    case Type::oid:
      return state_.push_integer(lua, integer_of(column.type, bytes));
    case Type::real:
      return lua_pushnumber(lua, real_of(bytes, text_));
    default:
      append_readable(text_, column.type, column, bytes);
      push_text(lua, text_.view());
  }
}

void Arguments::push_meta_member(lua_State* lua, std::string_view name) {
  const Change& change = *change_;
  const Row* row = change.row();
  if (name == "hash" && row != nullptr && row->hash) return lua_pushnumber(lua, *row->hash);
  if (name == "partition_hash" && row != nullptr && row->partition_hash) {
    return state_.push_unsigned(lua, *row->partition_hash);
  }
  if (name == "schema") return push_text(lua, change.table->name.schema);
  if (name == "name") return push_text(lua, change.table->name.name);
  if (name == "lsn") return state_.push_unsigned(lua, change.position.lsn);
  if (name == "xid") return lua_pushnumber(lua, change.commit->xid);
  if (name == "commit_time") return state_.push_integer(lua, change.commit->time_us);
  if (name == "snapshot")
    return lua_pushboolean(lua, static_cast<int>(change.copied != Copied::no));
  if (name == "old" && change.before != nullptr) {
    if (old_ == nullptr) {
      old_ = push_lazy(lua);
      lua_setfield(lua, LUA_REGISTRYINDEX, "pgsluice.old");
    }
    return lua_getfield(lua, LUA_REGISTRYINDEX, "pgsluice.old");
  }
  if (name != "missing") return lua_pushnil(lua);
  lua_newtable(lua);
  for (size_t column = 0; column < change.table->columns.size(); ++column) {
    if (is_known(row, column)) continue;
    lua_pushboolean(lua, 1);
    lua_setfield(lua, -2, change.table->columns[column].name.c_str());
  }
}

}  // namespace pgsluice
