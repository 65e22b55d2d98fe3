// Keeps copies of records until their receipts come, and first gathers them by partition.
//
// librdkafka spends a request on each partition's batch, and can only wait a fixed time for one to
// fill. Here a run waits until it is full, or its memory is needed. Its records also lie side by
// side, so that librdkafka's threads miss the cache far less.
#pragma once

#include <array>
#include <list>
#include <memory>
#include <span>
#include <vector>

#include "base/clock.h"
#include "sink/sink.h"

namespace pgsluice {

class PartitionRuns {
 public:
  struct Run;

  class Entry {
   public:
    Record record() const;
    Ticket ticket() const { return ticket_; }

   private:
    friend PartitionRuns;

    static constexpr uint32_t null = UINT32_MAX;

    Ticket ticket_ = 0;
    Run* run_ = nullptr;
    const char* bytes_ = nullptr;
    // Of the key, the value, the identity and the other headers, which follow one another.
    std::array<uint32_t, 4> sizes_{};
  };

  struct Run {
    TopicId topic = 0;
    int32_t partition = 0;
    Instant opened_at;
    std::vector<Entry> entries;
    size_t footprint = 0;

   private:
    friend PartitionRuns;

    uint32_t keep(std::optional<std::string_view> bytes);

    std::list<Run>::iterator self_;
    size_t settled_ = 0;
    std::vector<std::unique_ptr<char[]>> blocks_;
    std::span<char> room_;
  };

  // Returns the partition's open run, which now ends with a copy of the record.
  Run& add(TopicId topic, const Record& record, Ticket ticket);
  // The open run that was opened first, if any.
  Run* oldest() { return open_.empty() ? nullptr : &open_.front(); }
  // The run takes no more records. Its entries stay where they are until all are settled.
  void close(Run& run);
  void settle(const Entry& entry);

  size_t open_footprint() const { return open_footprint_; }
  // Of open and closed runs.
  size_t unsettled_records() const { return unsettled_records_; }
  bool has_closed() const { return !closed_.empty(); }

 private:
  Run*& open_run_of(TopicId topic, int32_t partition);

  std::list<Run> open_;
  std::list<Run> closed_;
  std::vector<std::vector<Run*>> open_by_partition_;  // By topic id, then partition.
  size_t open_footprint_ = 0;
  size_t unsettled_records_ = 0;
};

}  // namespace pgsluice
