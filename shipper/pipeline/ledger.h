// Turns receipts, which come in any order, into a mark up to which every record is in Kafka.
#pragma once

#include <deque>

#include "model/checkpoint.h"
#include "pipeline/topics.h"

namespace pgsluice {

class Ledger {
 public:
  struct Line {
    Topic* topic = nullptr;
    int32_t partition = 0;
    uint32_t bytes = 0;
    int64_t offset = -1;  // Until the receipt comes.
  };

  void start_at(const Mark& mark) { safe_ = mark; }

  Ticket enter(Topic& topic, int32_t partition, size_t bytes);
  // Says that the records entered so far are all that the stream has up to `mark`.
  void seal(const Mark& mark);
  Line settle(const Receipt& receipt);
  // Moves the safe mark, and the topics' read_from with it, as far as the receipts allow.
  void advance();

  const Mark& safe() const { return safe_; }
  // A receipt frees most of a record's bytes, which lets each of many partitions fill its batch.
  // The rest count until the safe mark passes it, so one slow partition cannot grow the ledger.
  size_t open_bytes() const { return open_bytes_; }
  bool empty() const { return lines_.empty(); }
  Ticket next_ticket() const { return first_ + lines_.size(); }
  bool has_passed(Ticket end) const { return first_ >= end; }

 private:
  static constexpr uint32_t settled_share = 4;

  struct Seal {
    Ticket end = 0;
    Mark mark;
  };

  std::deque<Line> lines_;
  std::deque<Seal> seals_;
  Ticket first_ = 0;
  Ticket settled_end_ = 0;
  size_t open_bytes_ = 0;
  Mark safe_;
};

}  // namespace pgsluice
