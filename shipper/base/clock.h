// Time, as a parameter, so that a simulation can supply its own.
#pragma once

#include <chrono>
#include <thread>

namespace pgsluice {

using Instant = std::chrono::steady_clock::time_point;
using Milliseconds = std::chrono::milliseconds;
using WallTime = std::chrono::system_clock::time_point;

class Clock {
 public:
  virtual ~Clock() = default;
  virtual Instant now() const = 0;
  virtual WallTime wall_time() const = 0;
  virtual void sleep(Milliseconds duration) = 0;
};

class SystemClock final : public Clock {
 public:
  Instant now() const override { return std::chrono::steady_clock::now(); }
  WallTime wall_time() const override { return std::chrono::system_clock::now(); }
  void sleep(Milliseconds duration) override { std::this_thread::sleep_for(duration); }
};

}  // namespace pgsluice
