// The one exception type. Its kind decides between retry and exit, and the exit code.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace pgsluice {

enum class ErrorKind {
  configuration,  // Settings, script or server set-up must change.
  transient,      // A later attempt may succeed with nothing changed.
  permanent,
  gap,            // Going on could lose changes.
  undeliverable,  // One change cannot become records.
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, std::string_view hint = {})
      : std::runtime_error(message), kind_(kind), hint_(std::string(hint)) {}

  ErrorKind kind() const { return kind_; }
  std::string_view hint() const { return hint_.what(); }

  // The same error, as "context: message".
  Error within(std::string_view context) const {
    return {kind_, std::string(context) + ": " + what(), hint()};
  }

 private:
  ErrorKind kind_;
  std::runtime_error hint_;  // Unlike a string, it is copied without throwing.
};

// An invariant check that stays on in release builds.
inline void ensure(bool holds, const char* invariant, const char* function = __builtin_FUNCTION()) {
  if (!holds) [[unlikely]] {
    throw Error(ErrorKind::permanent,
                std::string("internal error in ") + function + ": expected that " + invariant,
                "This is a bug in pgsluice. The slot has not moved past anything undelivered.");
  }
}

}  // namespace pgsluice
