#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "script/json.h"

namespace pgsluice {
namespace {

Error not_json(const std::string& problem) {
  return {ErrorKind::undeliverable, "JsonDecode got " + problem,
          "Call it through pcall if the text may be other than JSON."};
}

// Keeps each open table on the stack, with the key of its next member above it.
class Builder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  Builder(const LuaState& state, lua_State* lua) : state_(state), lua_(lua) {}

  bool null() override {
    return add([&] { state_.push(lua_, LuaState::Sentinel::null); });
  }
  bool boolean(bool value) override {
    return add([&] { lua_pushboolean(lua_, static_cast<int>(value)); });
  }
  bool number_integer(int64_t value) override {
    return add([&] { state_.push_integer(lua_, value); });
  }
  bool number_unsigned(uint64_t value) override {
    if (value <= INT64_MAX) return number_integer(static_cast<int64_t>(value));
    return add([&] { state_.push_unsigned(lua_, value); });
  }
  bool number_float(double value, const std::string& text) override {
    return add([&] {
      lua_pushnumber(lua_, value);
      if (!open_.empty() && state_.number_text(lua_, -1) != text) note_digits(text);
    });
  }
  bool string(std::string& value) override {
    return add([&] { push_text(lua_, value); });
  }
  bool binary(binary_t& /*value*/) override { return false; }

  bool start_object(size_t /*size*/) override { return open(std::nullopt); }
  bool key(std::string& name) override {
    push_text(lua_, name);
    return true;
  }
  bool end_object() override { return close(); }

  bool start_array(size_t /*size*/) override {
    open(0);
    state_.push(lua_, LuaState::Helper::array_metatable);
    lua_setmetatable(lua_, -2);
    return true;
  }
  bool end_array() override { return close(); }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const bool overflow = dynamic_cast<const nlohmann::json::out_of_range*>(&error) != nullptr;
    throw not_json(fmt::format(
        "{} at byte {}", overflow ? "a number beyond 1e308" : "text that is not JSON", position));
  }

 private:
  template <class Push>
  bool add(const Push& push) {
    begin_member();
    push();
    return end_member();
  }

  void begin_member() {
    if (open_.empty()) return;
    if (std::optional<int>& items = open_.back()) lua_pushinteger(lua_, ++*items);
  }

  bool end_member() {
    if (!open_.empty()) lua_rawset(lua_, -3);
    return true;
  }

  bool open(std::optional<int> items) {
    if (open_.size() >= max_json_depth || lua_checkstack(lua_, LUA_MINSTACK) == 0)
      throw not_json(fmt::format("more than {} levels of nesting", max_json_depth));
    begin_member();
    lua_newtable(lua_);
    open_.push_back(items);
    return true;
  }

  bool close() {
    open_.pop_back();
    return end_member();
  }

  // The stack ends with the table, the key and the number.
  void note_digits(std::string_view text) {
    state_.push(lua_, LuaState::Helper::note_digits);
    lua_pushvalue(lua_, -4);
    lua_pushvalue(lua_, -4);
    push_text(lua_, text);
    lua_call(lua_, 3, 0);
  }

  const LuaState& state_;
  lua_State* lua_;
  std::vector<std::optional<int>> open_;  // An array's count of items, and nothing for an object.
};

}  // namespace

void push_json(const LuaState& state, lua_State* lua, std::string_view text) {
  // The parser would take it for the end.
  if (text.contains('\0')) throw not_json("text with a zero byte");
  Builder builder(state, lua);
  nlohmann::json::sax_parse(text, &builder);
}

}  // namespace pgsluice
