// The checkpoint as it is stored, read without taking it from a shipper that may be running.
#pragma once

#include <optional>

#include "base/error.h"
#include "checkpoint/entries.h"
#include "config/config.h"
#include "model/checkpoint.h"
#include "model/server.h"

namespace pgsluice {

struct StoredState {
  std::optional<Entries> in_topic;  // Empty if there is no such topic.
  Entries in_redis;

  // The later of the two copies. Throws if one is damaged.
  std::optional<Checkpoint> checkpoint() const;
};

StoredState read_stored_state(const Config& config);

// The gap or the stuck change that the last run ended at, or that the next one would. The slot must
// have been read before the checkpoint, and have no reader.
std::optional<Error> find_obstacle(const Config& config,
                                   const std::optional<Checkpoint>& checkpoint,
                                   const Server& server, const std::optional<Slot>& slot);

}  // namespace pgsluice
