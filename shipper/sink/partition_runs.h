// Holds a few records, and gives them back with each partition's together and in their order.
//
// librdkafka's threads walk and free records a partition at a time. If they were allocated in that
// order too, far fewer of those steps miss the cache.
#pragma once

#include <algorithm>
#include <optional>
#include <tuple>
#include <vector>

#include "base/buffer.h"
#include "sink/sink.h"

namespace pgsluice {

class PartitionRuns {
 public:
  // Small enough to stay in a core's own cache.
  static constexpr size_t capacity_bytes = size_t{256} << 10U;

  bool has_room_for(const Record& record) const {
    return bytes_.size() + record.size() <= capacity_bytes;
  }

  void add(TopicId topic, const Record& record, Ticket ticket) {
    order_.emplace_back(topic, record.partition, static_cast<uint32_t>(held_.size()));
    held_.push_back({ticket, keep(record.key), keep(record.value), keep(record.identity),
                     keep(record.headers)});
  }

  // Calls visit(topic, record, ticket) for each, and forgets them.
  template <class Visit>
  void release(const Visit& visit) {
    std::sort(order_.begin(), order_.end());
    for (const auto& [topic, partition, index] : order_) {
      const Held& held = held_[index];
      visit(topic,
            Record{partition, view(held.key), view(held.value), bytes_.view(held.identity),
                   bytes_.view(held.headers)},
            held.ticket);
    }
    order_.clear();
    held_.clear();
    bytes_.clear();
  }

 private:
  struct Held {
    Ticket ticket = 0;
    std::optional<Slice> key;
    std::optional<Slice> value;
    Slice identity;
    Slice headers;
  };

  Slice keep(std::string_view bytes) {
    return bytes_.slice([&] { bytes_.append(bytes); });
  }
  std::optional<Slice> keep(const std::optional<std::string_view>& bytes) {
    return bytes ? std::optional(keep(*bytes)) : std::nullopt;
  }
  std::optional<std::string_view> view(const std::optional<Slice>& slice) const {
    return slice ? std::optional(bytes_.view(*slice)) : std::nullopt;
  }

  Buffer bytes_;
  std::vector<Held> held_;
  std::vector<std::tuple<TopicId, int32_t, uint32_t>> order_;
};

}  // namespace pgsluice
