#include "pipeline/heartbeat.h"

#include <utility>

#include "base/log.h"

namespace pgsluice {

void Heartbeat::beat() {
  Clock& clock = session_.environment.clock;
  courier_.set_time(clock.wall_time());
  courier_.deliver_heartbeat();
  try {
    // The user wrote it for the role's own search path.
    if (!config_.query.empty())
      session_.source->query()("SET LOCAL search_path TO DEFAULT; " + config_.query, {});
    query_failed_ = false;
  } catch (const Error& error) {
    // No row depends on it, so it does not stop the stream.
    if (!std::exchange(query_failed_, true))
      log::warning("heartbeat.query failed: {}", error.what());
  }
  due_at_ = clock.now() + config_.interval;
}

}  // namespace pgsluice
