#include "pipeline/outbox.h"

#include <utility>

#include "base/log.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

// Leaves the flag set if its scope is left by an exception.
class FailureFlag {
 public:
  explicit FailureFlag(bool& flag) : flag_(flag) { flag_ = true; }
  void succeed() { flag_ = false; }

 private:
  bool& flag_;
};

}  // namespace

Outbox::Outbox(Sink& sink, Clock& clock, size_t window_bytes, std::function<void()> while_waiting)
    : sink_(sink),
      clock_(clock),
      window_bytes_(window_bytes),
      while_waiting_(std::move(while_waiting)),
      transactional_(sink.transactional()),
      moved_at_(clock.now()) {}

void Outbox::start_at(const Mark& mark) {
  reached_ = mark;
  ledger_.start_at(mark);
}

void Outbox::make_room(size_t records, size_t bytes) {
  const size_t needed = bytes + records * Record::overhead_bytes;
  const auto fits = [&] {
    return ledger_.empty() || ledger_.open_bytes() + needed <= window_bytes_;
  };
  if (fits()) [[likely]]
    return;
  collect(0ms);
  // Held records stay, since fuller batches are the way to catch up.
  while (!fits()) {
    while_waiting_();
    collect(wait_step());
  }
}

void Outbox::send(Topic& topic, const Record& record) {
  FailureFlag failure(sink_failed_);
  if (ledger_.empty()) moved_at_ = clock_.now();
  const Ticket ticket = ledger_.enter(topic, record.partition, record.footprint());
  uncommitted_ = transactional_;
  // A transaction with a hole is aborted whole, so it needs no gates.
  Gate* gate = transactional_ ? nullptr : &gate_of(topic, record.partition);
  if (gate != nullptr && gate->state == Gate::State::awaiting_first) [[unlikely]] {
    gate->held.push_back({ticket, std::optional<std::string>(record.key),
                          std::optional<std::string>(record.value), std::string(record.identity),
                          std::string(record.headers)});
  } else {
    sink_.send(topic.id, record, ticket);
    if (gate != nullptr && gate->state == Gate::State::unused) [[unlikely]] {
      gate->state = Gate::State::awaiting_first;
      ++gates_awaiting_;
    }
  }
  failure.succeed();
}

Outbox::Gate& Outbox::gate_of(const Topic& topic, int32_t partition) {
  if (topic.id >= gates_.size()) gates_.resize(topic.id + 1);
  std::vector<Gate>& gates = gates_[topic.id];
  const auto index = static_cast<size_t>(partition);
  if (index >= gates.size()) gates.resize(static_cast<size_t>(topic.partitions));
  return gates[index];
}

void Outbox::open_gate(const Ledger::Line& line) {
  Gate& gate = gate_of(*line.topic, line.partition);
  if (gate.state == Gate::State::open) return;
  gate.state = Gate::State::open;
  --gates_awaiting_;
  for (const HeldRecord& held : std::exchange(gate.held, {})) {
    sink_.send(line.topic->id, {line.partition, held.key, held.value, held.identity, held.headers},
               held.ticket);
  }
}

void Outbox::flush(Milliseconds wait) {
  FailureFlag failure(sink_failed_);
  sink_.hurry();
  failure.succeed();
  collect(wait);
}

void Outbox::collect(Milliseconds wait) {
  ledger_.seal(reached_);
  if (!ledger_.empty()) {
    FailureFlag failure(sink_failed_);
    for (const Receipt& receipt : sink_.collect(wait)) {
      const Ledger::Line line = ledger_.settle(receipt);
      if (gates_awaiting_ > 0) open_gate(line);
    }
    failure.succeed();
  }
  const size_t open_before = ledger_.open_bytes();
  ledger_.advance();
  if (ledger_.open_bytes() < open_before) {
    moved_at_ = clock_.now();
  } else if (!ledger_.empty()) {
    report_stall();
  }
}

bool Outbox::stalled() const { return !ledger_.empty() && clock_.now() - moved_at_ > 250ms; }

void Outbox::report_stall() {
  const Instant now = clock_.now();
  if (now - moved_at_ < 5s || now - stall_reported_at_ < 30s) return;
  stall_reported_at_ = now;
  log::warning("waiting for Kafka for {} s; the slot holds what is undelivered: {}",
               (now - moved_at_) / 1s, sink_.trouble());
}

Milliseconds Outbox::wait_step() const { return stalled() ? 50ms : 1ms; }

void Outbox::drain() {
  collect(0ms);
  while (!ledger_.empty()) {
    while_waiting_();
    flush(wait_step());
  }
}

bool Outbox::drain_within(Milliseconds limit) {
  if (sink_failed_) return false;
  const Instant deadline = clock_.now() + limit;
  collect(0ms);
  while (!ledger_.empty() && clock_.now() < deadline) flush(10ms);
  return ledger_.empty();
}

void Outbox::commit() {
  FailureFlag failure(sink_failed_);
  sink_.commit();
  failure.succeed();
  uncommitted_ = false;
  collect(0ms);
}

}  // namespace pgsluice
