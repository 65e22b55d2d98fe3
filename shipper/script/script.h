// The user's script. It keeps its state for the life of the process, and runs on one thread.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "model/change.h"
#include "model/verdict.h"

namespace pgsluice {

class Script {
 public:
  using PartitionCount = std::function<int32_t(std::string_view topic)>;

  virtual ~Script() = default;

  // Sets what Partitions() calls, and runs the top level unless that has been done.
  virtual void start(PartitionCount partition_count) = 0;
  // Loads the script anew. One that fails to load is logged, and the old one stays.
  virtual void reload() {}
  // For an insert, update or delete. The verdict lasts until the next call.
  virtual Verdict process(const Change& change) = 0;
};

}  // namespace pgsluice
