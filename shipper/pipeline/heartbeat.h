// Sends the heartbeat and runs its query, when they are due.
#pragma once

#include "pipeline/courier.h"

namespace pgsluice {

class Heartbeat {
 public:
  Heartbeat(Session& session, Courier& courier)
      : session_(session), config_(session.environment.config.heartbeat), courier_(courier) {}

  // Call it often, between changes.
  void tick() {
    if (config_.interval.count() > 0 && session_.environment.clock.now() >= due_at_) beat();
  }

 private:
  void beat();

  Session& session_;
  const HeartbeatConfig& config_;
  Courier& courier_;
  Instant due_at_;
  bool query_failed_ = false;
};

}  // namespace pgsluice
