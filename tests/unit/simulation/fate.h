// The simulation's clock, and the faults that strike at each call into a fake.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>

#include "base/clock.h"
#include "base/error.h"
#include "dice.h"

namespace pgsluice::test {

using namespace std::chrono_literals;

// Neither is an Error, so the pipeline gets no chance to tidy up.
struct Crash {};
struct Violation {
  std::string what;
};

class Fate final : public Clock {
 public:
  Fate(uint64_t seed, bool tracing) : dice(seed), tracing_(tracing) {}

  Instant now() const override { return now_; }
  WallTime wall_time() const override { return WallTime(now_.time_since_epoch()); }
  void sleep(Milliseconds duration) override {
    pass(duration);
    if (strikes(crash_odds_ * rarely)) crash("sleep");
  }
  Instant within(Milliseconds most) { return now_ + Milliseconds(dice.between(0, most.count())); }

  // Lets the servers work for that long.
  void pass(Milliseconds duration) {
    now_ += duration;
    if (++steps_ > max_steps) violate("stuck: the stream does not finish");
    background();
    if (!violation_.empty()) throw Violation{violation_};
  }

  // A call that cannot fail, though the process can die in it.
  void local_call(const char* name) {
    pass(dice.one_in(8) ? Milliseconds(dice.between(0, slowness_ms_)) : 0ms);
    if (strikes(crash_odds_ * rarely)) crash(name);
  }

  // One way of a round trip. Called again after the effect, it loses the acknowledgement.
  void remote_call(const char* name) {
    pass(Milliseconds(dice.between(0, slowness_ms_)));
    if (strikes(crash_odds_)) crash(name);
    if (strikes(error_odds_)) throw failure(name);
  }

  // Faults run out, so that every seed must finish.
  bool strikes(size_t odds) {
    if (faults_left_ == 0 || !dice.one_in(odds)) return false;
    --faults_left_;
    return true;
  }
  // Each seed lacks some kinds of fault, so that the others get further.
  size_t draw_odds(size_t usual) { return usual * dice.pick<size_t>({0, 1, 1, 4}); }

  Error failure(const char* name) const {
    trace("error in {}", name);
    return {ErrorKind::transient, fmt::format("{} failed", name)};
  }

  // It is thrown at the next step, since destructors get here too.
  void violate(const std::string& what) {
    if (violation_.empty()) violation_ = what;
  }

  template <class... Args>
  void trace(fmt::format_string<Args...> format, Args&&... args) const {
    if (!tracing_) return;
    fmt::print("{:>7} ms  {}\n", (now_ - start) / 1ms,
               fmt::format(format, std::forward<Args>(args)...));
  }

  static constexpr Instant start = Instant(1h);

  Dice dice;
  std::function<void()> background;

 private:
  static constexpr size_t rarely = 6;
  static constexpr uint64_t max_steps = 2'000'000;

  [[noreturn]] void crash(const char* name) const {
    trace("crash in {}", name);
    throw Crash();
  }

  bool tracing_;
  Instant now_ = start;
  uint64_t steps_ = 0;
  std::string violation_;
  int64_t faults_left_ = dice.between(1, 40);
  int64_t slowness_ms_ = dice.pick<int64_t>({1, 3, 30});
  size_t crash_odds_ = draw_odds(70);
  size_t error_odds_ = draw_odds(90);
};

}  // namespace pgsluice::test
