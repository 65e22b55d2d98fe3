// Stops a script that runs too long, wherever it is.
//
// A timer on the thread's processor time jumps out of the call, whose Lua state is then unusable.
// It first tries to do so from a hook: os.date and error() take locks of the C library, which a
// jump out of them would leave held. Hooks never fire in a loop that the JIT has compiled, or
// inside a pattern match; those take no locks, and the timer's handler jumps out of them itself.
#pragma once

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <ctime>
#include <lua.hpp>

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
  static bool run(lua_State* lua, const Call& call) {
    if (sigsetjmp(escape_, 0) != 0) return false;  // NOLINT(cert-err52-cpp): see above.
    ticks_ = 0;
    running_.store(lua, std::memory_order_release);
    in_script_ = 1;
    call();
    in_script_ = 0;
    running_.store(nullptr, std::memory_order_release);
    if (ticks_ > max_ticks_) [[unlikely]]
      lua_sethook(lua, nullptr, 0, 0);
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
  static void leave_script();

  static inline std::atomic<lua_State*> running_ = nullptr;
  static inline sigjmp_buf escape_;
  static inline volatile sig_atomic_t in_script_ = 0;
  static inline volatile sig_atomic_t ticks_ = 0;
  static inline volatile sig_atomic_t max_ticks_ = 0;
  timer_t timer_{};
};

}  // namespace pgsluice
