#include "script/script_run.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/bytes.h"
#include "base/log.h"
#include "script/results.h"
#include "script/time_limit.h"

namespace pgsluice {
namespace {

// What stays at the bottom of the stack between calls.
enum Slot : int { locate_slot = 1, process_slot, extra_slot };

class Instance final : public ScriptRun {
 public:
  Instance(const ScriptConfig& config, const std::string& source,
           const Script::PartitionCount& partition_count)
      : config_(config),
        chunk_name_(config.name.empty()
                        ? "=script.body"
                        : '@' + std::filesystem::path(config.name).filename().string()),
        partition_count_(partition_count),
        state_(config, chunk_name_, functions(), this),
        arguments_(state_, config.unlogged),
        json_(state_, arguments_),
        results_(state_, arguments_, json_) {
    lua_State* lua = state_.get();
    state_.push(lua, LuaState::Helper::locate);
    if (luaL_loadbufferx(lua, source.data(), source.size(), chunk_name_.c_str(), "t") != LUA_OK) {
      throw Error(ErrorKind::configuration,
                  fmt::format("the script does not compile: {}", lua_text(lua, -1)),
                  "Correct that line. The language is Lua 5.1, as LuaJIT reads it.");
    }
  }

  void run_top_level() override {
    call(0, 0);
    lua_State* lua = state_.get();
    lua_pushliteral(lua, "Process");
    lua_rawget(lua, LUA_GLOBALSINDEX);
    if (!lua_isfunction(lua, process_slot)) {
      throw Error(ErrorKind::undeliverable,
                  fmt::format("{} defines no global function Process", chunk_name_.substr(1)),
                  "Write: function Process(op, table, fields, extra, meta) ... end");
    }
    push_extra(state_, config_.extra);
    state_.push(lua, LuaState::Helper::wants_meta);
    lua_pushvalue(lua, process_slot);
    lua_call(lua, 1, 1);
    wants_meta_ = lua_toboolean(lua, -1) != 0;
  }

  Verdict process(const Change& change) override {
    lua_State* lua = state_.get();
    lua_settop(lua, extra_slot);
    state_.collect_if_near_limit();
    // These stay below the call, so that their addresses cannot be given to other tables.
    arguments_.push_table_name(change);
    arguments_.push_fields();
    if (wants_meta_) arguments_.push_meta();
    const int kept = lua_gettop(lua);
    lua_pushvalue(lua, process_slot);
    lua_pushinteger(lua, static_cast<int>(change.op));
    lua_pushvalue(lua, extra_slot + 1);
    lua_pushvalue(lua, extra_slot + 2);
    lua_pushvalue(lua, extra_slot);
    if (wants_meta_) lua_pushvalue(lua, extra_slot + 3);
    call(wants_meta_ ? 5 : 4, 3);
    return results_.read(change, kept + 1);
  }

  bool usable() const override { return state_.get() != nullptr; }
  size_t used_bytes() const override { return state_.used_bytes(); }

 private:
  void call(int arguments, int results) {
    lua_State* lua = state_.get();
    raised_.reset();
    const bool in_time =
        TimeLimit::run(lua, [&] { status_ = lua_pcall(lua, arguments, results, locate_slot); });
    if (!in_time) state_.abandon();
    // Kafka's trouble is not the script's, and must not be swallowed by its pcall.
    if (raised_ && raised_->kind() != ErrorKind::undeliverable) throw Error(*raised_);
    if (!in_time) {
      throw Error(ErrorKind::undeliverable,
                  fmt::format("the script ran for more than script.time_limit_ms ({})",
                              config_.time_limit.count()),
                  "Look for a loop that does not end, or raise the limit.");
    }
    if (status_ == LUA_OK) [[likely]]
      return;
    if (status_ == LUA_ERRMEM) {
      state_.collect();
      throw Error(ErrorKind::undeliverable,
                  fmt::format("the script needs more than script.memory_limit_mb ({})",
                              config_.memory_limit_mb),
                  "Look for a table that only grows, or raise the limit.");
    }
    const std::string_view message = lua_text(lua, -1);
    // Depending on where the stack ends, LuaJIT has no room to call the handler that finds the
    // line.
    if (status_ == LUA_ERRERR) {
      throw Error(ErrorKind::undeliverable, fmt::format("{}: {}", chunk_name_.substr(1), message),
                  "Look for a function that calls itself without end.");
    }
    throw Error(
        ErrorKind::undeliverable, std::string(message),
        raised_ && message.ends_with(raised_->what()) ? raised_->hint() : "Correct the script.");
  }

  // A method as a Lua function with `Results` results. Its Errors become Lua's.
  template <void (Instance::*Method)(lua_State*), int Results = 1>
  static int callback(lua_State* lua) {
    {
      const TimeLimit::HostCode host;
      auto& self = *static_cast<Instance*>(lua_touserdata(lua, lua_upvalueindex(1)));
      try {
        (self.*Method)(lua);
        return Results;
      } catch (const Error& error) {
        if (!self.raised_ || self.raised_->kind() == ErrorKind::undeliverable) self.raised_ = error;
        lua_pushstring(lua, error.what());
      }
    }
    return lua_error(lua);
  }

  static std::span<const luaL_Reg> functions() {
    static constexpr std::array<luaL_Reg, 10> all{{
        {"index", callback<&Instance::index>},
        {"assign", callback<&Instance::assign, 0>},
        {"copy", callback<&Instance::copy>},
        {"log", callback<&Instance::write_log, 0>},
        {"partitions", callback<&Instance::partitions>},
        {"pg_hash_bytes", callback<&Instance::hash_like_postgres>},
        {"murmur3", callback<&Instance::hash_murmur3>},
        {"crc32", callback<&Instance::hash_crc32>},
        {"json_decode", callback<&Instance::decode_json>},
        {"json_encode", callback<&Instance::encode_json>},
    }};
    return all;
  }

  void index(lua_State* lua) { arguments_.index(lua); }
  void assign(lua_State* lua) { arguments_.assign(lua); }
  void copy(lua_State* lua) { arguments_.push_copy(lua, 1, Arguments::Nulls::left_out); }
  void write_log(lua_State* lua) { log::info("{}: {}", chunk_name_.substr(1), lua_text(lua, 1)); }

  void partitions(lua_State* lua) {
    if (lua_type(lua, 1) != LUA_TSTRING)
      throw bad_argument("Partitions takes a topic's name", lua, 1);
    lua_pushinteger(lua, partition_count_(lua_text(lua, 1)));
  }

  void hash_like_postgres(lua_State* lua) { lua_pushnumber(lua, pg_hash_bytes(hashed(lua))); }
  void hash_murmur3(lua_State* lua) {
    const uint32_t first = seed(lua, 0);
    lua_pushnumber(lua, murmur3(hashed(lua), first));
  }
  void hash_crc32(lua_State* lua) {
    const uint32_t first = seed(lua, 0xffffffff);
    lua_pushnumber(lua, crc32(hashed(lua), first));
  }

  void decode_json(lua_State* lua) {
    if (lua_type(lua, 1) != LUA_TSTRING) throw bad_argument("JsonDecode takes a string", lua, 1);
    push_json(state_, lua, lua_text(lua, 1));
  }

  void encode_json(lua_State* lua) {
    lua_settop(lua, 1);
    push_text(lua, json_.write(lua, 1));
  }

  std::string_view hashed(lua_State* lua) {
    if (lua_type(lua, 1) == LUA_TSTRING) return lua_text(lua, 1);
    const auto digits = lua_isnoneornil(lua, 1) ? std::nullopt : state_.number_text(lua, 1);
    if (!digits) throw bad_argument("a hash function takes a string or a number", lua, 1);
    return *digits;
  }

  // The bit library's results are signed.
  uint32_t seed(lua_State* lua, uint32_t otherwise) const {
    if (lua_isnoneornil(lua, 2)) return otherwise;
    const auto number = parse_number<int64_t>(state_.number_text(lua, 2).value_or(""));
    if (number < INT32_MIN || number > UINT32_MAX) {
      throw bad_argument("a hash's seed is a whole number of 32 bits", lua, 2);
    }
    return static_cast<uint32_t>(number.value_or(0));
  }

  static Error bad_argument(std::string_view rule, lua_State* lua, int index) {
    return {ErrorKind::undeliverable,
            fmt::format("{}, and got: {}", rule, luaL_typename(lua, index)),
            "Correct the script. A column that is NULL, or that the table lacks, is nil."};
  }

  const ScriptConfig& config_;
  std::string chunk_name_;
  const Script::PartitionCount& partition_count_;
  LuaState state_;
  Arguments arguments_;
  LuaJsonWriter json_;
  Results results_;
  bool wants_meta_ = false;
  int status_ = LUA_OK;
  std::optional<Error> raised_;
};

}  // namespace

std::unique_ptr<ScriptRun> compile_script(const ScriptConfig& config, const std::string& source,
                                          const Script::PartitionCount& partition_count) {
  return std::make_unique<Instance>(config, source, partition_count);
}

}  // namespace pgsluice
