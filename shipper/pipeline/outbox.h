// The way to the sink: bounded in bytes, entered in the ledger, and free of holes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "pipeline/ledger.h"
#include "sink/sink.h"

namespace pgsluice {

class Outbox {
 public:
  // `while_waiting` runs in every wait for Kafka, and throws to end it.
  Outbox(Sink& sink, Clock& clock, size_t window_bytes, std::function<void()> while_waiting);

  void start_at(const Mark& mark);
  // Says that everything up to `mark` has been sent.
  void reach(const Mark& mark) { reached_ = mark; }
  const Mark& reached() const { return reached_; }
  const Ledger& ledger() const { return ledger_; }

  // Waits until all records of the next change fit. An empty window admits any change.
  void make_room(size_t records, size_t bytes);
  void send(Topic& topic, const Record& record);

  // These are called between changes, never between the records of one.
  void collect(Milliseconds wait);
  // The same, but first the records leave that the sink holds to fill its batches.
  void flush(Milliseconds wait);
  void drain();
  // False if there was no time to finish, or if the sink has failed.
  bool drain_within(Milliseconds limit);
  void commit();

  bool has_uncommitted() const { return uncommitted_; }
  // Receipts are overdue, so hurrying the sink is of no use.
  bool stalled() const;
  // When the last receipt came, if more are awaited.
  std::optional<Instant> awaiting_since() const {
    return ledger_.empty() ? std::nullopt : std::optional(moved_at_);
  }

 private:
  struct HeldRecord {
    Ticket ticket = 0;
    std::optional<std::string> key;
    std::optional<std::string> value;
    std::string identity;
    std::string headers;
  };

  // A broker accepts any sequence number from a producer that it does not know, so a later record
  // could overtake a failed first one. The others are held until the first has its receipt.
  struct Gate {
    enum class State : uint8_t { unused, awaiting_first, open };

    State state = State::unused;
    std::vector<HeldRecord> held;
  };

  Gate& gate_of(const Topic& topic, int32_t partition);
  void open_gate(const Ledger::Line& line);
  Milliseconds wait_step() const;
  void report_stall();

  Sink& sink_;
  Clock& clock_;
  size_t window_bytes_;
  std::function<void()> while_waiting_;
  bool transactional_;
  Ledger ledger_;
  Mark reached_;
  std::vector<std::vector<Gate>> gates_;  // By topic id, then partition.
  size_t gates_awaiting_ = 0;
  bool uncommitted_ = false;
  bool sink_failed_ = false;
  Instant moved_at_;
  Instant stall_reported_at_;
};

}  // namespace pgsluice
