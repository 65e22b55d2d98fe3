#include "sink/partition_runs.h"

#include <algorithm>
#include <utility>

#include "base/prefetch.h"

namespace pgsluice {
namespace {

// Bounds the room that is left unused at the end of each run.
constexpr size_t usual_block_bytes = size_t{16} << 10U;

}  // namespace

Record PartitionRuns::Entry::record() const {
  const char* next = bytes_;
  const auto take = [&](uint32_t size) -> std::optional<std::string_view> {
    if (size == null) return std::nullopt;
    return std::string_view(std::exchange(next, next + size), size);
  };
  return {run_->partition, take(sizes_[0]), take(sizes_[1]), take(sizes_[2]).value_or(""),
          take(sizes_[3]).value_or("")};
}

uint32_t PartitionRuns::Run::keep(std::optional<std::string_view> bytes) {
  if (!bytes) return Entry::null;
  std::ranges::copy(*bytes, room_.begin());
  room_ = room_.subspan(bytes->size());
  return static_cast<uint32_t>(bytes->size());
}

PartitionRuns::Run& PartitionRuns::add(TopicId topic, const Record& record, Ticket ticket) {
  Run*& open = open_run_of(topic, record.partition);
  if (open == nullptr) {
    open = &open_.emplace_back();
    open->topic = topic;
    open->partition = record.partition;
    open->opened_at = std::chrono::steady_clock::now();
    open->self_ = std::prev(open_.end());
  }
  Run& run = *open;
  // Even an empty value needs an address, or librdkafka would send a null.
  if (const size_t size = std::max<size_t>(record.size(), 1); run.room_.size() < size) {
    const size_t wanted = std::min(run.footprint, usual_block_bytes);
    const size_t block_bytes = (wanted / size + 1) * size;
    run.blocks_.push_back(std::make_unique_for_overwrite<char[]>(block_bytes));
    run.room_ = {run.blocks_.back().get(), block_bytes};
  }
  Entry& entry = run.entries.emplace_back();
  entry.ticket_ = ticket;
  entry.run_ = &run;
  entry.bytes_ = run.room_.data();
  entry.sizes_ = {run.keep(record.key), run.keep(record.value), run.keep(record.identity),
                  run.keep(record.headers)};
  // The next record will be much like this one, and other partitions' come first.
  prefetch(run.room_.first(std::min(run.room_.size(), record.size())));
  run.footprint += record.footprint();
  open_footprint_ += record.footprint();
  ++unsettled_records_;
  return run;
}

void PartitionRuns::close(Run& run) {
  open_run_of(run.topic, run.partition) = nullptr;
  open_footprint_ -= run.footprint;
  closed_.splice(closed_.end(), open_, run.self_);
}

void PartitionRuns::settle(const Entry& entry) {
  --unsettled_records_;
  Run& run = *entry.run_;
  if (++run.settled_ == run.entries.size()) closed_.erase(run.self_);
}

PartitionRuns::Run*& PartitionRuns::open_run_of(TopicId topic, int32_t partition) {
  if (topic >= open_by_partition_.size()) open_by_partition_.resize(topic + 1);
  std::vector<Run*>& runs = open_by_partition_[topic];
  const auto index = static_cast<size_t>(partition);
  if (index >= runs.size()) runs.resize(index + 1);
  return runs[index];
}

}  // namespace pgsluice
