#include "ops/slot_watch.h"

#include "base/log.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

// However often the pages are fetched, the server gets one connection at a time, and this seldom.
constexpr Milliseconds min_interval = 1s;
constexpr Milliseconds max_wait = 2s;

}  // namespace

std::optional<SlotUsage> SlotWatch::read() {
  std::unique_lock lock(mutex_);
  const Instant now = std::chrono::steady_clock::now();
  if (!answer_.valid() ||
      (now - asked_at_ >= min_interval && answer_.wait_for(0s) == std::future_status::ready)) {
    std::packaged_task<std::optional<SlotUsage>()> task(probe_);
    answer_ = task.get_future();
    asked_at_ = now;
    // Detached, so that a server that hangs does not hold up the exit.
    std::thread(std::move(task)).detach();
  }
  const auto answer = answer_;
  const Instant deadline = asked_at_ + max_wait;
  lock.unlock();

  if (answer.wait_until(deadline) != std::future_status::ready) return std::nullopt;
  try {
    return answer.get();
  } catch (const Error& error) {
    log::debug("cannot look at the slot: {}", error.what());
    return std::nullopt;
  }
}

}  // namespace pgsluice
