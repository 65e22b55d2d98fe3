// Kafka's topics: describing, creating and reading them. Calls block, for a bounded time.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/checkpoint.h"

namespace pgsluice {

struct TopicLimits {
  size_t max_record_bytes = 0;  // Key, value and identity together.
  bool needs_keys = false;      // It is compacted.
};

struct StoredRecord {
  std::string_view topic;
  int32_t partition = 0;
  int64_t offset = 0;
  std::optional<std::string_view> key;
  std::string_view value;
  std::string_view identity;
};

using PartitionCounts = std::map<std::string, int32_t>;

class Cluster {
 public:
  enum class Purpose { data, checkpoint };
  // Another producer's open transaction hides what follows it: stop there, or wait for its end.
  enum class OpenTransaction { stop, wait };
  using Visitor = std::function<void(const StoredRecord&)>;

  virtual ~Cluster() = default;

  // Missing topics are left out.
  virtual PartitionCounts partition_counts(const std::vector<std::string>& topics) = 0;
  virtual TopicLimits limits(const std::string& topic) = 0;
  // Returns the number of partitions.
  virtual int32_t create(const std::string& topic, Purpose purpose) = 0;
  // The offset that each partition's next record will get.
  virtual Offsets end_offsets(const PartitionCounts& topics) = 0;
  // Visits the committed records in [from, to), in order per partition. Returns whether it got to
  // the end.
  virtual bool read(const Offsets& from, const Offsets& to, OpenTransaction open,
                    const Visitor& visit) = 0;
};

}  // namespace pgsluice
