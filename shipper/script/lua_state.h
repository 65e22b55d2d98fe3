// A LuaJIT state with its memory limit and prelude, and exact integers in and out of it.
#pragma once

#include <array>
#include <cstdint>
#include <lua.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "config/sections/script.h"

namespace pgsluice {

// The texts of integers.lua and prelude.lua.
extern const char* const lua_integers;
extern const char* const lua_prelude;

std::string_view lua_text(lua_State* lua, int index);
void push_text(lua_State* lua, std::string_view text);

class LuaState {
 public:
  enum class Helper : uint8_t {
    lazy_metatable,
    digits,
    int64,
    uint64,
    wants_meta,
    locate,
    array_metatable,
    note_digits,
    noted_digits
  };
  enum class Sentinel : uint8_t { null, remove };

  // Each of `functions` gets `host` as its upvalue, and goes to the prelude by its name.
  LuaState(const ScriptConfig& config, const std::string& chunk_name,
           std::span<const luaL_Reg> functions, void* host);
  LuaState(const LuaState&) = delete;
  LuaState& operator=(const LuaState&) = delete;
  ~LuaState();

  lua_State* get() const { return lua_; }
  size_t used_bytes() const { return used_bytes_; }
  size_t limit_bytes() const { return limit_bytes_; }
  // For a state that was interrupted at an arbitrary point. Its memory is lost.
  void abandon() { lua_ = nullptr; }

  // LuaJIT lets garbage grow as large as what is live, and fails an allocation without collecting.
  void collect_if_near_limit() {
    if (used_bytes_ > collect_at_bytes_) [[unlikely]]
      collect();
  }
  void collect();

  // These take the stack, since a callback may run on a coroutine's.
  void push(lua_State* lua, Helper helper) const;
  void push(lua_State* lua, Sentinel sentinel) const;
  bool is(lua_State* lua, int index, Sentinel sentinel) const;
  bool has_metatable(lua_State* lua, int index, Helper metatable) const;

  // A plain number while Lua would print all its digits, and a 64-bit value from there up.
  void push_integer(lua_State* lua, int64_t number) const;
  void push_unsigned(lua_State* lua, uint64_t number) const;
  // The decimal text of a number or 64-bit value, without a fraction if it is whole. It lasts
  // until the next call.
  std::optional<std::string_view> number_text(lua_State* lua, int index) const;

 private:
  static void* allocate(void* self, void* block, size_t old_size, size_t new_size);
  void push_halves(lua_State* lua, Helper helper, double high, uint32_t low) const;

  lua_State* lua_;
  void* arena_ = nullptr;
  lua_Alloc arena_allocate_;
  size_t used_bytes_;
  size_t limit_bytes_;
  size_t collect_at_bytes_ = limit_bytes_ / 2;
  std::array<int, 9> helpers_{};
  mutable std::array<char, 2> sentinels_{};  // Only their addresses count.
  mutable Buffer digits_;
};

}  // namespace pgsluice
