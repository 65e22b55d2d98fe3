// A producer whose partitions each go at their own pace, and which can die with records in flight.
#pragma once

#include <deque>

#include "base/bytes.h"
#include "simulation/fake_kafka.h"
#include "sink/sink.h"

namespace pgsluice::test {

class FakeSink final : public Sink {
 public:
  FakeSink(Fate& fate, FakeKafka& kafka, bool transactional, size_t window_bytes)
      : fate_(fate), kafka_(kafka), transactional_(transactional), window_bytes_(window_bytes) {
    fate_.remote_call("make a producer");
  }

  // Of each partition's records in flight, the first few land, perhaps after the next start.
  ~FakeSink() override {
    if (transaction_) {
      const bool committing = transaction_->ends_as == FakeKafka::State::committed;
      transaction_->ends_at = committing ? fate_.within(2s) : fate_.now() + 60s;
    }
    for (auto& [place, lane] : lanes_) {
      const Instant at = fate_.within(fate_.dice.one_in(3) ? max_time_in_flight : 0ms);
      for (size_t left = fate_.dice.below(lane.queue.size() + 1); left > 0; --left) {
        if (transactional_) {
          kafka_.append(lane.queue.front().message, transaction_);
        } else {
          kafka_.append_later(at, lane.queue.front().message);
        }
        lane.queue.pop_front();
      }
    }
  }

  bool transactional() const override { return transactional_; }

  void fence() override {
    if (transactional_ && fenced_) return;
    fate_.remote_call("fence");
    kafka_.fence();
    fate_.remote_call("hear of the fence");
    fenced_ = true;
  }

  TopicId open(const std::string& topic, const TopicLimits& /*limits*/) override {
    fate_.remote_call("open a topic");
    if (std::find(topics_.begin(), topics_.end(), topic) == topics_.end()) topics_.push_back(topic);
    return static_cast<TopicId>(std::find(topics_.begin(), topics_.end(), topic) - topics_.begin());
  }

  int32_t partition_for(std::string_view key, int32_t partitions) const override {
    return static_cast<int32_t>(murmur3(key, 0) % static_cast<uint32_t>(partitions));
  }

  void send(TopicId topic, const Record& record, Ticket ticket) override {
    fate_.local_call("send");
    if (fate_.strikes(failure_odds_ * 4)) failed_ = true;
    throw_if_failed();
    if (transactional_ && !fenced_) fate_.violate("a transaction began before the fence");
    Message message{topics_.at(topic), record.partition, std::optional<std::string>(record.key),
                    std::nullopt, std::string(record.identity)};
    if (record.value) message.value = record.identity.empty() ? *record.value : "";
    if (transactional_) {
      if (!transaction_) transaction_ = kafka_.begin();
      transaction_->messages.push_back(message);
    }
    lanes_[{topic, record.partition}].queue.push_back({std::move(message), ticket});
    count_in_window(record, ticket);
    if (fate_.dice.one_in(3)) deliver_some();
  }

  void hurry() override {}

  std::span<const Receipt> collect(Milliseconds wait) override {
    fate_.pass(wait);
    fate_.local_call("collect");
    deliver_some();
    if (fate_.strikes(failure_odds_)) failed_ = true;
    throw_if_failed();
    collected_.clear();
    for (auto& [place, lane] : lanes_) {
      if (lane.receipts.empty() || fate_.dice.one_in(3)) continue;
      // Which partition answers first is chance.
      collected_.insert(fate_.dice.one_in(2) ? collected_.begin() : collected_.end(),
                        lane.receipts.begin(), lane.receipts.end());
      lane.receipts.clear();
    }
    for (const Receipt& receipt : collected_) {
      if (const auto line = window_.extract(receipt.ticket)) open_bytes_ -= line.mapped().second;
    }
    return collected_;
  }

  void commit() override {
    const Instant deadline = fate_.now() + 10s;
    for (auto pause = 1ms; deliver_some(); pause = std::min(pause * 2, 200ms)) {
      if (fate_.now() > deadline) failed_ = true;
      throw_if_failed();
      fate_.pass(pause);
    }
    throw_if_failed();
    if (!transaction_) return fate_.violate("a commit had no transaction");
    // If the call is cut short, the commit happens later or never.
    failed_ = true;
    if (fate_.dice.one_in(2)) transaction_->ends_as = FakeKafka::State::committed;
    fate_.remote_call("commit");
    kafka_.end(*std::exchange(transaction_, nullptr), FakeKafka::State::committed);
    fate_.remote_call("hear of the commit");
    failed_ = false;
  }

  std::string trouble() const override { return "a simulated stall"; }

 private:
  // The guarantee excepts requests that take longer than read-back waits for them.
  static constexpr Milliseconds max_time_in_flight = 400ms;

  struct Pending {
    Message message;
    Ticket ticket = 0;
  };

  struct Lane {
    std::deque<Pending> queue;
    std::vector<Receipt> receipts;
    bool known_to_broker = false;
  };

  void throw_if_failed() const {
    if (failed_) throw fate_.failure("the producer");
  }

  // Returns whether any record is still to be delivered.
  bool deliver_some() {
    bool any_left = false;
    for (auto& [place, lane] : lanes_) {
      if (lane.queue.empty()) continue;
      const Instant free_at = kafka_.partition(topics_[place.first], place.second).stalled_until;
      if (!failed_ && free_at <= fate_.now() && !fate_.dice.one_in(3)) deliver_from(lane);
      any_left |= !lane.queue.empty();
    }
    return any_left;
  }

  void deliver_from(Lane& lane) {
    // A broker takes any sequence number from a producer that it does not know.
    if (!lane.known_to_broker && fate_.strikes(first_failure_odds_)) {
      fate_.trace("the first record for {} fails", lane.queue.front().message.topic);
      lane.queue.pop_front();
      failed_ = true;
    }
    for (size_t left = 1 + fate_.dice.below(12); left > 0 && !lane.queue.empty(); --left) {
      const int64_t offset = kafka_.append(lane.queue.front().message, transaction_);
      // A retry after a lost acknowledgement can be answered without the offset.
      lane.receipts.push_back({lane.queue.front().ticket, fate_.dice.one_in(30) ? -1 : offset});
      lane.queue.pop_front();
      lane.known_to_broker = true;
    }
  }

  // Only the records of one change may exceed the window.
  void count_in_window(const Record& record, Ticket ticket) {
    const auto identity = format_.parse(record.identity);
    if (!identity) return;
    window_[ticket] = {identity->position, record.size()};
    open_bytes_ += record.size();
    if (open_bytes_ <= window_bytes_) return;
    if (window_.begin()->second.first == window_.rbegin()->second.first) return;
    fate_.violate(fmt::format("unbounded: {} bytes await receipts in a window of {}", open_bytes_,
                              window_bytes_));
  }

  Fate& fate_;
  FakeKafka& kafka_;
  bool transactional_;
  size_t window_bytes_;
  size_t failure_odds_ = fate_.draw_odds(150);
  size_t first_failure_odds_ = fate_.draw_odds(20);
  bool fenced_ = false;
  bool failed_ = false;
  TransactionPtr transaction_;
  std::vector<std::string> topics_;
  std::map<std::pair<TopicId, int32_t>, Lane> lanes_;
  std::vector<Receipt> collected_;
  IdentityFormat format_{simulated_source()};
  std::map<Ticket, std::pair<Position, size_t>> window_;
  size_t open_bytes_ = 0;
};

}  // namespace pgsluice::test
