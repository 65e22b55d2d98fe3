// Stops a script that runs too long, wherever it is.
//
// Lua's hooks never fire in a loop that the JIT has compiled, or inside a pattern match. So a
// timer on the thread's processor time jumps out of the call, whose Lua state is then unusable.
#pragma once

#include <csetjmp>
#include <csignal>
#include <ctime>

#include "base/clock.h"

namespace pgsluice {

// One at a time, on the thread that runs the script.
class TimeLimit {
 public:
  explicit TimeLimit(Milliseconds limit);
  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;
  ~TimeLimit();

  // False if time ran out. Nothing that `call` has on the stack is destroyed then.
  template <class Call>
  static bool run(const Call& call) {
    if (sigsetjmp(escape_, 0) != 0) return false;  // NOLINT(cert-err52-cpp): see above.
    ticks_ = 0;
    in_script_ = 1;
    call();
    in_script_ = 0;
    return true;
  }

  // Code that the script calls back into holds locks and allocations, and is never jumped out of.
  class HostCode {
   public:
    HostCode() : was_in_script_(in_script_) { in_script_ = 0; }
    HostCode(const HostCode&) = delete;
    HostCode& operator=(const HostCode&) = delete;
    ~HostCode() { in_script_ = was_in_script_; }

   private:
    sig_atomic_t was_in_script_;
  };

  static bool in_script() { return in_script_ != 0; }

 private:
  static void on_tick(int signal);

  static inline sigjmp_buf escape_;
  static inline volatile sig_atomic_t in_script_ = 0;
  static inline volatile sig_atomic_t ticks_ = 0;
  static inline volatile sig_atomic_t max_ticks_ = 0;
  timer_t timer_{};
};

}  // namespace pgsluice
