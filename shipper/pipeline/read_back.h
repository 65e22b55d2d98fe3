// The records that reached Kafka after the last checkpoint, so that none is sent twice.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "base/clock.h"
#include "model/checkpoint.h"
#include "sink/cluster.h"
#include "sink/sink.h"

namespace pgsluice {

class ReadBack {
 public:
  // Reads the partitions that `from` names. Returns `from`, corrected for topics that have been
  // deleted or have grown.
  Offsets load(const Offsets& from, const SourceId& source, const Position& after, Cluster& cluster,
               Clock& clock);

  // The last position found. Until the checkpoint passes it, its offsets must stay where they are.
  const std::optional<Position>& last() const { return last_; }
  bool empty() const { return empty_; }
  // In order, the commits that the records found came from.
  std::vector<Lsn> commits() const;
  // Also true if a later record of its key is there, which it must not follow.
  bool holds(const std::string& topic, const Record& record, bool placed_by_key) const;
  void clear() {
    if (!topics_.empty()) *this = ReadBack();
  }

 private:
  // A record within its topic. The ordinal plays no part, since a changed script shifts it.
  using Found = std::tuple<Position, Output, int32_t>;
  using KeyDigest = std::pair<uint64_t, uint64_t>;

  struct Keyed {
    KeyDigest key;
    Found found;
    int32_t partition = 0;
    // Compaction removes a record for a later one with its key, and leaves a hole in the offsets.
    bool after_hole = false;
  };

  struct Partition {
    int64_t next_offset = 0;
    bool has_holes = false;
  };

  struct TopicRecords {
    std::vector<Found> found;
    std::vector<Keyed> latest;  // Of each key in each partition, once sorted.
    std::vector<Partition> partitions;
    std::unordered_set<std::string> copied;
  };

  bool note(const StoredRecord& record, const Position& after);
  static void sort(TopicRecords& topic);

  std::map<std::string, TopicRecords, std::less<>> topics_;
  std::optional<Position> last_;
  bool empty_ = true;
  IdentityFormat format_{SourceId()};
};

}  // namespace pgsluice
