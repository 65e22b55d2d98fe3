// What the pipeline says of itself, for threads that report on it.
#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "base/clock.h"
#include "model/counters.h"
#include "model/position.h"

namespace pgsluice {

enum class Phase { starting, standby, streaming, retrying };

struct CopyProgress {
  std::string table;
  uint64_t rows = 0;
  uint64_t estimated_rows = 0;
};

struct Status {
  // It stays `retrying` until a session streams or stands by again.
  Phase phase = Phase::starting;
  Instant phase_since;
  // A pipeline that streams or stands by reports several times a second, unless a call is stuck.
  Instant reported_at;
  std::string last_error;
  WallTime last_error_at;

  Counters counters;
  Position delivered;
  bool caught_up = false;                       // The server had nothing more to send.
  std::optional<WallTime> oldest_undelivered;   // Its commit, among the changes read so far.
  WallTime newest_commit;                       // Of those read so far.
  std::optional<Instant> awaiting_kafka_since;  // With no receipt since then.
  std::optional<CopyProgress> copy;
  size_t unfinished_copies = 0;
};

// Safe from any thread.
class StatusBoard {
 public:
  template <class Change>
  void update(Instant now, const Change& change) {
    const std::lock_guard lock(mutex_);
    const Phase before = status_.phase;
    change(status_);
    if (status_.phase != before || status_.phase_since == Instant()) status_.phase_since = now;
    status_.reported_at = now;
  }

  Status read() const {
    const std::lock_guard lock(mutex_);
    return status_;
  }

 private:
  mutable std::mutex mutex_;
  Status status_;
};

}  // namespace pgsluice
