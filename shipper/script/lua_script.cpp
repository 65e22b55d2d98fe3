#include "script/lua_script.h"

#include "base/file.h"
#include "base/log.h"
#include "script/script_run.h"
#include "script/time_limit.h"

namespace pgsluice {
namespace {

class LuaScript final : public Script {
 public:
  explicit LuaScript(const ScriptConfig& config)
      : config_(config), source_(read_source()), time_limit_(config.time_limit) {
    compile_script(config_, source_, partition_count_);
  }

  void start(PartitionCount partition_count) override {
    partition_count_ = std::move(partition_count);
    if (!run_) restart();
    if (reload_interrupted_) reload();
  }

  void reload() override {
    reload_interrupted_ = false;
    try {
      std::string source = read_source();
      replace_run(begin_run(source));
      source_ = std::move(source);
      log::info("reloaded {}", config_.name.empty() ? "script.body" : config_.name);
    } catch (const Error& error) {
      // The top level asked Kafka, which is in trouble. The next session tries again.
      reload_interrupted_ = error.kind() == ErrorKind::transient;
      if (reload_interrupted_) throw;
      log::write(log::Level::error, error.within("not reloaded, so the old script stays"));
    }
  }

  Verdict process(const Change& change) override {
    if (!run_ || !run_->usable()) [[unlikely]]
      restart();
    return run_->process(change);
  }

 private:
  std::string read_source() const {
    return config_.name.empty() ? config_.body : read_text_file(config_.name);
  }

  void restart() {
    replace_run(nullptr);
    if (abandoned_bytes_ > static_cast<size_t>(config_.memory_limit_mb) << 20U) {
      throw Error(ErrorKind::permanent, "the script has run out of time too often",
                  "Each time loses the memory that it held. Correct the script and start again.");
    }
    run_ = begin_run(source_);
  }

  void replace_run(std::unique_ptr<ScriptRun> run) {
    if (run_ && !run_->usable()) abandoned_bytes_ += run_->used_bytes();
    run_ = std::move(run);
  }

  std::unique_ptr<ScriptRun> begin_run(const std::string& source) const {
    std::unique_ptr<ScriptRun> run = compile_script(config_, source, partition_count_);
    try {
      run->run_top_level();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::undeliverable) throw;
      throw Error(ErrorKind::configuration,
                  fmt::format("the script does not load: {}", error.what()), error.hint());
    }
    return run;
  }

  const ScriptConfig& config_;
  std::string source_;  // What last loaded, which a time-out starts again.
  TimeLimit time_limit_;
  PartitionCount partition_count_;
  std::unique_ptr<ScriptRun> run_;
  size_t abandoned_bytes_ = 0;
  bool reload_interrupted_ = false;
};

}  // namespace

std::unique_ptr<Script> load_lua_script(const ScriptConfig& config) {
  return std::make_unique<LuaScript>(config);
}

}  // namespace pgsluice
