#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <string>

namespace pgsluice::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("pgsluice", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

spdlog::level::level_enum to_spdlog(Level level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err};
  return levels.at(static_cast<size_t>(level));
}

// Names and servers' messages may hold line breaks, which would pass for entries of their own.
std::string on_one_line(std::string_view message) {
  std::string line;
  bool after_control = false;
  for (const char c : message) {
    const bool control = static_cast<unsigned char>(c) < ' ' || c == '\x7f';
    if (!control) {
      if (after_control) line += ' ';
      line += c;
    }
    after_control = control;
  }
  return line;
}

std::atomic<bool> bar_shown = false;

}  // namespace

void progress(std::string_view what, double share, std::string_view details) {
  using namespace std::chrono_literals;
  static const bool terminal = isatty(STDERR_FILENO) != 0;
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

void write(Level level, std::string_view message) {
  if (!logger().should_log(to_spdlog(level))) return;
  end_progress();
  logger().log(to_spdlog(level), on_one_line(message));
}

void write(Level level, const Error& error) {
  std::string entry = on_one_line(error.what());
  if (!error.hint().empty()) entry += "\n  hint: " + on_one_line(error.hint());
  end_progress();
  logger().log(to_spdlog(level), entry);
}

}  // namespace pgsluice::log
