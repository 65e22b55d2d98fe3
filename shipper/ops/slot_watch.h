// Asks the server about the slot when somebody wants to know, without making them wait for long.
#pragma once

#include <functional>
#include <future>
#include <mutex>
#include <optional>

#include "base/clock.h"
#include "model/slot_usage.h"

namespace pgsluice {

class SlotWatch {
 public:
  // It may block or throw, and may outlive the watch.
  using Probe = std::function<std::optional<SlotUsage>()>;

  explicit SlotWatch(Probe probe) : probe_(std::move(probe)) {}

  // Empty if there is no slot, or no answer in time. Safe from any thread.
  std::optional<SlotUsage> read();

 private:
  const Probe probe_;
  std::mutex mutex_;
  std::shared_future<std::optional<SlotUsage>> answer_;
  Instant asked_at_;
};

}  // namespace pgsluice
