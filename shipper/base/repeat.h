// Work that a thread does at intervals.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/clock.h"

namespace pgsluice {

// The first call comes after one interval. Destroying the result ends it without waiting one out.
template <class Work>
std::jthread repeat(Milliseconds interval, Work work) {
  return std::jthread([=](const std::stop_token& stop) mutable {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    while (!never.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) work();
  });
}

}  // namespace pgsluice
