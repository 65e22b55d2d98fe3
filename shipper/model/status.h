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
  // It stays `retrying` until a session stands by, or shows that the trouble is over.
  Phase phase = Phase::starting;
  Instant phase_since;
  // A pipeline that streams or stands by reports several times a second, unless a call is stuck.
  Instant reported_at;
  std::string last_error;
  WallTime last_error_at;

  Counters counters;
  Position delivered;
  bool idle = false;  // The server has nothing more to send, and all that it sent is delivered.
  std::optional<WallTime> complete_until;        // Every commit before it has been delivered.
  std::optional<Instant> awaiting_server_since;  // It has more, and has sent nothing since then.
  std::optional<Instant> awaiting_kafka_since;   // With no receipt since then.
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
