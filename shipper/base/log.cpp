#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <string>

#include "base/text.h"

namespace pgsluice::log {
namespace {

constexpr const char* text_pattern = "%Y-%m-%dT%H:%M:%S.%eZ %l: %v";
constexpr const char* json_pattern = R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})";

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("pgsluice", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern(text_pattern, spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

spdlog::level::level_enum to_spdlog(Level level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err};
  return levels.at(static_cast<size_t>(level));
}

// A name from a database with no known encoding may not be UTF-8.
std::string json_member(std::string_view name, std::string_view text) {
  return fmt::format(
      R"("{}":{})", name,
      nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::atomic<bool> bar_shown = false;
std::atomic<bool> as_json = false;
std::mutex listener_mutex;
Listener current_listener;

void write_entry(Level level, std::string_view message, std::string_view hint) {
  if (const std::lock_guard lock(listener_mutex); current_listener) {
    return current_listener(level, message, hint);
  }
  if (!logger().should_log(to_spdlog(level))) return;
  std::string entry = as_json ? json_member("message", message) : on_one_line(message);
  if (!hint.empty()) {
    entry += as_json ? ',' + json_member("hint", hint) : "\n  hint: " + on_one_line(hint);
  }
  end_progress();
  logger().log(to_spdlog(level), entry);
}

}  // namespace

void progress(std::string_view what, double share, std::string_view details) {
  using namespace std::chrono_literals;
  static const bool terminal = isatty(STDERR_FILENO) != 0 && !as_json;
  static auto shown_at = std::chrono::steady_clock::now();
  const auto now = std::chrono::steady_clock::now();
  if (now - shown_at < (terminal ? 100ms : 10s) || !logger().should_log(spdlog::level::info))
    return;
  shown_at = now;
  const auto percent = static_cast<size_t>(share * 100);
  if (!terminal) return info("the copy of {} is at {}%: {}", what, percent, details);
  bar_shown = true;
  fmt::print(stderr, "\r{} [{:<20}] {}% {}\x1b[K", on_one_line(what), std::string(percent / 5, '#'),
             percent, details);
}

void end_progress() {
  if (bar_shown.exchange(false)) std::fputs("\r\x1b[K", stderr);
}

void set_level(Level lowest) { logger().set_level(to_spdlog(lowest)); }

void set_format(Format format) {
  as_json = format == Format::json;
  logger().set_pattern(as_json ? json_pattern : text_pattern, spdlog::pattern_time_type::utc);
}

void divert(Listener listener) {
  const std::lock_guard lock(listener_mutex);
  current_listener = std::move(listener);
}

void write(Level level, std::string_view message) { write_entry(level, message, {}); }

void write(Level level, const Error& error) { write_entry(level, error.what(), error.hint()); }

}  // namespace pgsluice::log
