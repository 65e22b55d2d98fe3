// One Kafka producer. After any call throws, make a new Sink. Destroying it discards what it holds.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "sink/cluster.h"

namespace pgsluice {

using TopicId = size_t;
using Ticket = uint64_t;

struct Record {
  // What the producer and the ledger spend on one beyond its bytes.
  static constexpr size_t overhead_bytes = 400;

  int32_t partition = 0;
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;
  std::string_view identity;   // Empty for a checkpoint's entries and for heartbeats.
  std::string_view headers{};  // The others, packed as in model/headers.h.

  size_t size() const {
    return key.value_or("").size() + value.value_or("").size() + identity.size() + headers.size();
  }
  // The memory that it takes until its receipt comes.
  size_t footprint() const { return size() + overhead_bytes; }
};

struct Receipt {
  Ticket ticket = 0;
  int64_t offset = 0;
};

class Sink {
 public:
  virtual ~Sink() = default;

  // If so, records are visible only after commit(). If not, they never expire and never reorder.
  virtual bool transactional() const = 0;
  // Ends the open transaction of this source's last transactional producer, and locks that one out.
  virtual void fence() = 0;

  // Call it again when the topic has gained partitions.
  virtual TopicId open(const std::string& topic, const TopicLimits& limits) = 0;
  // Where Kafka's Java client would put this key.
  virtual int32_t partition_for(std::string_view key, int32_t partitions) const = 0;

  // Copies the record, and may hold it briefly to fill a batch.
  virtual void send(TopicId topic, const Record& record, Ticket ticket) = 0;
  // Held records leave now.
  virtual void hurry() = 0;
  // The receipts that have come. With a wait, it returns when all records that have left have
  // receipts, or the time is up; if none has left, the held ones do. The span lasts until the next
  // call.
  virtual std::span<const Receipt> collect(Milliseconds wait) = 0;
  virtual void commit() = 0;
  // Why receipts may be late, if known.
  virtual std::string trouble() const = 0;
};

}  // namespace pgsluice
