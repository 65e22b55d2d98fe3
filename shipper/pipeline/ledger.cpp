#include "pipeline/ledger.h"

#include "base/error.h"

namespace pgsluice {

Ticket Ledger::enter(Topic& topic, int32_t partition, size_t bytes) {
  const Ticket ticket = next_ticket();
  lines_.push_back({&topic, partition, static_cast<uint32_t>(bytes)});
  open_bytes_ += bytes;
  return ticket;
}

void Ledger::seal(const Mark& mark) {
  if (!seals_.empty() && seals_.back().end == next_ticket()) {
    seals_.back().mark = mark;
  } else {
    seals_.push_back({next_ticket(), mark});
  }
}

Ledger::Line Ledger::settle(const Receipt& receipt) {
  ensure(receipt.ticket >= first_ && receipt.ticket < next_ticket(), "a receipt is awaited");
  Line& line = lines_[receipt.ticket - first_];
  const uint32_t freed = line.offset < 0 ? line.bytes - line.bytes / settled_share : 0;
  line.bytes -= freed;
  open_bytes_ -= freed;
  // The broker does not always know the offset of a batch that it recognises as a retry.
  line.offset = std::max<int64_t>(receipt.offset, 0);
  return line;
}

void Ledger::advance() {
  while (settled_end_ < next_ticket() && lines_[settled_end_ - first_].offset >= 0) ++settled_end_;
  for (; !seals_.empty() && seals_.front().end <= settled_end_; seals_.pop_front()) {
    for (; first_ < seals_.front().end; ++first_, lines_.pop_front()) {
      const Line& line = lines_.front();
      open_bytes_ -= line.bytes;
      if (line.topic->read_from.empty() || line.offset == 0) continue;
      int64_t& read_from = line.topic->read_from[static_cast<size_t>(line.partition)];
      read_from = std::max(read_from, line.offset + 1);
      line.topic->read_from_moved = true;
    }
    safe_ = seals_.front().mark;
  }
}

}  // namespace pgsluice
