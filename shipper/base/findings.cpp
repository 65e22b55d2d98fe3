#include "base/findings.h"

#include <cstdio>

#include "base/log.h"
#include "base/text.h"

namespace pgsluice {
namespace {

void print(std::string_view label, std::string_view message, std::string_view fix) {
  fmt::print("  {:<9}{}\n", label, on_one_line(message));
  if (!fix.empty()) fmt::print("           fix: {}\n", on_one_line(fix));
  std::fflush(stdout);
}

}  // namespace

Findings::Findings() {
  log::divert([this](log::Level level, std::string_view message, std::string_view hint) {
    if (level >= log::Level::warning) warning(message, hint);
  });
}

Findings::~Findings() { log::divert({}); }

void Findings::section(std::string_view title) { fmt::print("{}\n", title); }

void Findings::ok(std::string_view message) { print("ok", message, {}); }

void Findings::warning(std::string_view message, std::string_view fix) {
  ++warnings_;
  print("warning", message, fix);
}

void Findings::problem(std::string_view message, std::string_view fix) {
  ++problems_;
  print("problem", message, fix);
}

void Findings::problem(const Error& error) {
  if (error.kind() == ErrorKind::gap) kind_ = ErrorKind::gap;
  const bool unreachable = error.kind() == ErrorKind::transient && error.hint().empty();
  problem(error.what(), unreachable
                            ? "Start that server, or correct its address in the configuration."
                            : error.hint());
}

void Findings::conclude() const {
  if (problems_ > 0) {
    throw Error(kind_, fmt::format("found {} problem(s) and {} warning(s)", problems_, warnings_));
  }
  fmt::print("Ready to run, with {} warning(s).\n", warnings_);
}

}  // namespace pgsluice
