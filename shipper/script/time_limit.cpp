#include "script/time_limit.h"

#include <unistd.h>

#include "base/error.h"

namespace pgsluice {
namespace {

constexpr Milliseconds tick{10};
constexpr sig_atomic_t ticks_for_the_hook = 5;

}  // namespace

TimeLimit::TimeLimit(Milliseconds limit) {
  max_ticks_ = static_cast<sig_atomic_t>(limit / tick);
  struct sigaction action{};
  action.sa_handler = on_tick;
  action.sa_flags = SA_RESTART | SA_NODEFER;  // The jump would leave the signal blocked.
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGVTALRM;
  event._sigev_un._tid = gettid();
  const timespec interval{0, std::chrono::nanoseconds(tick).count()};
  const itimerspec schedule{interval, interval};
  ensure(sigaction(SIGVTALRM, &action, nullptr) == 0 &&
             timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) == 0 &&
             timer_settime(timer_, 0, &schedule, nullptr) == 0,
         "a timer can be set");
}

TimeLimit::~TimeLimit() { timer_delete(timer_); }

void TimeLimit::on_tick(int /*signal*/) {
  lua_State* lua = running_;
  if (lua == nullptr) return;
  ticks_ = ticks_ + 1;
  if (ticks_ <= max_ticks_) return;
  // LuaJIT allows this in a signal handler. A compiled loop that calls C meets only the call hook.
  lua_sethook(lua, [](lua_State*, lua_Debug*) { leave_script(); }, LUA_MASKCALL | LUA_MASKCOUNT, 1);
  if (ticks_ > max_ticks_ + ticks_for_the_hook) leave_script();
}

void TimeLimit::leave_script() {
  if (in_script_ == 0) return;
  in_script_ = 0;
  running_ = nullptr;
  siglongjmp(escape_, 1);  // NOLINT(cert-err52-cpp)
}

}  // namespace pgsluice
