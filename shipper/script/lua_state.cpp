#include "script/lua_state.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "script/time_limit.h"

namespace pgsluice {
namespace {

// LuaJIT prints a number with 14 digits.
constexpr int64_t first_inexact_text = 100'000'000'000'000;

lua_State* new_state() {
  lua_State* lua = luaL_newstate();
  ensure(lua != nullptr, "there is memory for a Lua state");
  return lua;
}

void load_own(lua_State* lua, const char* source) {
  ensure(luaL_loadbuffer(lua, source, std::strlen(source), "=prelude") == LUA_OK,
         "the prelude compiles");
}

}  // namespace

std::string_view lua_text(lua_State* lua, int index) {
  size_t size = 0;
  const char* text = lua_tolstring(lua, index, &size);
  return {text, size};
}

void push_text(lua_State* lua, std::string_view text) {
  lua_pushlstring(lua, text.data(), text.size());
}

LuaState::LuaState(const ScriptConfig& config, const std::string& chunk_name,
                   std::span<const luaL_Reg> functions, void* host)
    : lua_(new_state()),
      arena_allocate_(lua_getallocf(lua_, &arena_)),
      used_bytes_(static_cast<size_t>(lua_gc(lua_, LUA_GCCOUNT, 0) + 1) * 1024),
      limit_bytes_(static_cast<size_t>(config.memory_limit_mb) << 20U) {
  // LuaJIT's own allocator stays underneath: it is quick, and holds no lock at a time-out.
  lua_setallocf(lua_, allocate, this);
  luaL_openlibs(lua_);

  load_own(lua_, lua_prelude);
  lua_newtable(lua_);
  for (const luaL_Reg& function : functions) {
    lua_pushlightuserdata(lua_, host);
    lua_pushcclosure(lua_, function.func, 1);
    lua_setfield(lua_, -2, function.name);
  }
  push(lua_, Sentinel::null);
  lua_setfield(lua_, -2, "null");
  push(lua_, Sentinel::remove);
  lua_setfield(lua_, -2, "remove");
  for (const bool granted : {config.allow_files, config.allow_processes, config.allow_ffi}) {
    lua_pushboolean(lua_, static_cast<int>(granted));
  }
  push_text(lua_, chunk_name);
  load_own(lua_, lua_integers);
  ensure(lua_pcall(lua_, 0, 1, 0) == LUA_OK && lua_pcall(lua_, 6, 1, 0) == LUA_OK,
         "the prelude runs");

  size_t next = 0;
  for (const char* name : {"lazy_metatable", "digits", "int64", "uint64", "wants_meta", "locate",
                           "array_metatable", "note_digits", "noted_digits"}) {
    lua_getfield(lua_, -1, name);
    helpers_.at(next++) = luaL_ref(lua_, LUA_REGISTRYINDEX);
  }
  lua_settop(lua_, 0);
}

LuaState::~LuaState() {
  if (lua_ == nullptr) return;
  // LuaJIT frees its arena only if it finds its own allocator in place.
  lua_setallocf(lua_, arena_allocate_, arena_);
  lua_close(lua_);
}

void* LuaState::allocate(void* self, void* block, size_t old_size, size_t new_size) {
  auto& state = *static_cast<LuaState*>(self);
  const size_t used = state.used_bytes_ + new_size - old_size;
  // Outside the script there is no protected call to take the error.
  if (new_size > old_size && used > state.limit_bytes_ && TimeLimit::in_script()) return nullptr;
  void* result = state.arena_allocate_(state.arena_, block, old_size, new_size);
  if (result != nullptr || new_size == 0) state.used_bytes_ = used;
  return result;
}

void LuaState::collect() {
  lua_gc(lua_, LUA_GCCOLLECT, 0);
  collect_at_bytes_ = (used_bytes_ + limit_bytes_) / 2;
}

void LuaState::push(lua_State* lua, Helper helper) const {
  lua_rawgeti(lua, LUA_REGISTRYINDEX, helpers_.at(std::to_underlying(helper)));
}

void LuaState::push(lua_State* lua, Sentinel sentinel) const {
  lua_pushlightuserdata(lua, &sentinels_.at(std::to_underlying(sentinel)));
}

bool LuaState::is(lua_State* lua, int index, Sentinel sentinel) const {
  return lua_touserdata(lua, index) == &sentinels_.at(std::to_underlying(sentinel));
}

bool LuaState::has_metatable(lua_State* lua, int index, Helper metatable) const {
  if (lua_getmetatable(lua, index) == 0) return false;
  push(lua, metatable);
  const bool same = lua_rawequal(lua, -1, -2) != 0;
  lua_pop(lua, 2);
  return same;
}

void LuaState::push_halves(lua_State* lua, Helper helper, double high, uint32_t low) const {
  push(lua, helper);
  lua_pushnumber(lua, high);
  lua_pushnumber(lua, low);
  lua_call(lua, 2, 1);
}

void LuaState::push_integer(lua_State* lua, int64_t number) const {
  if (number > -first_inexact_text && number < first_inexact_text) [[likely]] {
    return lua_pushnumber(lua, static_cast<double>(number));
  }
  push_halves(lua, Helper::int64, static_cast<int32_t>(number >> 32),
              static_cast<uint32_t>(number));
}

void LuaState::push_unsigned(lua_State* lua, uint64_t number) const {
  if (number < first_inexact_text) return push_integer(lua, static_cast<int64_t>(number));
  push_halves(lua, Helper::uint64, static_cast<uint32_t>(number >> 32U),
              static_cast<uint32_t>(number));
}

std::optional<std::string_view> LuaState::number_text(lua_State* lua, int index) const {
  digits_.clear();
  if (lua_type(lua, index) == LUA_TNUMBER) {
    const double number = lua_tonumber(lua, index);
    if (std::trunc(number) == number && std::abs(number) < 0x1p63) {
      digits_.append_number(static_cast<int64_t>(number));
    } else if (std::abs(number) < 0x1p100 && std::trunc(number) == number) {
      digits_.append(fmt::format("{:.0f}", number));
    } else {
      digits_.append_number(number);
    }
    return digits_.view();
  }
  lua_pushvalue(lua, index);
  push(lua, Helper::digits);
  lua_insert(lua, -2);
  lua_call(lua, 1, 1);
  digits_.append(lua_text(lua, -1));
  lua_pop(lua, 1);
  return digits_.size() > 0 ? std::optional(digits_.view()) : std::nullopt;
}

}  // namespace pgsluice
