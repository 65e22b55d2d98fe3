// What `pgsluice check` has found, printed to standard output as it comes.
#pragma once

#include <cstddef>
#include <string_view>

#include "base/error.h"

namespace pgsluice {

// While it exists, whatever would be logged as a warning is a finding too.
class Findings {
 public:
  Findings();
  Findings(const Findings&) = delete;
  Findings& operator=(const Findings&) = delete;
  ~Findings();

  static void section(std::string_view title);
  static void ok(std::string_view message);
  // The shipper would run, but somebody should know.
  void warning(std::string_view message, std::string_view fix);
  // The shipper would not run, or would stop.
  void problem(std::string_view message, std::string_view fix);
  void problem(const Error& error);

  // An Error from `check` is a problem. Returns whether it ended without one.
  template <class Check>
  bool attempt(const Check& check) {
    try {
      check();
      return true;
    } catch (const Error& error) {
      problem(error);
      return false;
    }
  }

  size_t problems() const { return problems_; }
  // Prints the totals, or throws them if there is a problem.
  void conclude() const;

 private:
  size_t problems_ = 0;
  size_t warnings_ = 0;
  ErrorKind kind_ = ErrorKind::configuration;
};

}  // namespace pgsluice
