// The log on standard error. Safe from any thread. Each message takes one line.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <string_view>
#include <utility>

#include "base/error.h"

namespace pgsluice::log {

enum class Level { debug, info, warning, error };
enum class Format { text, json };

void set_level(Level lowest);
void set_format(Format format);
// Entries go to `listener` and not to the log, until this is called with an empty one.
using Listener = std::function<void(Level level, std::string_view message, std::string_view hint)>;
void divert(Listener listener);

void write(Level level, std::string_view message);
// The message, then the hint on a line of its own.
void write(Level level, const Error& error);

// On a terminal, a bar that is redrawn in place. In a log, a line now and then.
void progress(std::string_view what, double share, std::string_view details);
void end_progress();

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace pgsluice::log
