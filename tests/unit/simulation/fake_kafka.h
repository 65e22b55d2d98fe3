// Brokers: logs with transactions, and the stalls, compaction, growth and strangers they meet.
#pragma once

#include <memory>

#include "simulation/audit.h"

namespace pgsluice::test {

struct Message {
  std::string topic;
  int32_t partition = 0;
  std::optional<std::string> key;
  std::optional<std::string> value;  // A row's is not kept.
  std::string identity;
};

struct KafkaTransaction {
  enum class State : uint8_t { open, committed, aborted };

  State state = State::open;
  bool ours = true;
  // Unless it is ended before.
  Instant ends_at = Instant::max();
  State ends_as = State::aborted;
  std::vector<Message> messages;
};

using TransactionPtr = std::shared_ptr<KafkaTransaction>;

class FakeKafka {
 public:
  using State = KafkaTransaction::State;

  struct Stored {
    int64_t offset = 0;
    Message message;
    TransactionPtr transaction;

    bool is(State state) const {
      return (transaction ? transaction->state : State::committed) == state;
    }
  };

  struct Partition {
    std::vector<Stored> log;
    int64_t end = 0;
    Instant stalled_until;
  };

  struct Topic {
    std::vector<Partition> partitions;
    bool compacted = false;
  };

  FakeKafka(Fate& fate, Audit& audit, int32_t default_partitions)
      : fate_(fate), audit_(audit), default_partitions_(default_partitions) {}

  std::map<std::string, Topic>& topics() { return topics_; }
  Partition& partition(const std::string& topic, int32_t index) {
    return topics_.at(topic).partitions.at(static_cast<size_t>(index));
  }

  Topic& create(const std::string& name) {
    const auto [entry, is_new] = topics_.try_emplace(name);
    if (is_new) {
      entry->second.partitions.resize(
          holds_checkpoint(name) ? 1 : static_cast<size_t>(default_partitions_));
      entry->second.compacted =
          holds_checkpoint(name) || (!name.ends_with("log") && !fate_.dice.one_in(3));
    }
    return entry->second;
  }

  int64_t append(const Message& message, const TransactionPtr& transaction) {
    const int64_t offset = store(message, transaction);
    if (!transaction) publish(message);
    return offset;
  }

  // A dead producer's request that is still on its way. Equal times keep their order.
  void append_later(Instant at, Message message) { late_.emplace(at, std::move(message)); }

  TransactionPtr begin() { return open_.emplace_back(std::make_shared<KafkaTransaction>()); }

  void end(KafkaTransaction& transaction, State state) {
    if (transaction.state != State::open) return;
    transaction.state = state;
    std::set<Partition*> marked;
    for (const Message& message : std::exchange(transaction.messages, {})) {
      Partition& written = partition(message.topic, message.partition);
      if (marked.insert(&written).second) ++written.end;
      if (state == State::committed && transaction.ours) publish(message);
    }
  }

  // A commit that has not begun by now is refused.
  void fence() {
    for (const TransactionPtr& transaction : open_) {
      if (!transaction->ours) continue;
      end(*transaction, fate_.dice.pick({transaction->ends_as, State::aborted}));
    }
  }

  void work() {
    while (!late_.empty() && late_.begin()->first <= fate_.now()) {
      append(late_.extract(late_.begin()).mapped(), nullptr);
    }
    for (const TransactionPtr& transaction : open_) {
      if (transaction->ends_at <= fate_.now()) end(*transaction, transaction->ends_as);
    }
    std::erase_if(open_, [](const TransactionPtr& one) { return one->state != State::open; });
    if (!topics_.empty() && fate_.dice.one_in(10)) disturb();
  }

 private:
  static bool holds_checkpoint(const std::string& topic) { return topic.starts_with("__"); }

  int64_t store(const Message& message, const TransactionPtr& transaction) {
    Partition& written = partition(message.topic, message.partition);
    written.log.push_back({written.end, message, transaction});
    return written.end++;
  }

  void publish(const Message& message) {
    if (!holds_checkpoint(message.topic)) {
      return audit_.on_record(message.topic, message.partition, message.key,
                              message.value.has_value(), message.identity);
    }
    const Entry entry(message.key.value_or(""), message.value.value_or(""));
    fate_.trace("  Kafka has {} {}", entry.first, entry.second);
    audit_.on_checkpoint({entry}, true);
  }

  void disturb() {
    Dice& dice = fate_.dice;
    auto& [name, topic] = *std::next(topics_.begin(), static_cast<int>(dice.below(topics_.size())));
    const size_t index = dice.below(topic.partitions.size());
    if (topic.compacted && dice.one_in(compaction_odds_)) compact(topic.partitions[index]);
    if (fate_.strikes(stall_odds_)) {
      fate_.trace("{}[{}] stalls", name, index);
      topic.partitions[index].stalled_until = fate_.within(dice.pick({300ms, 2000ms, 15'000ms}));
    }
    if (holds_checkpoint(name)) return;
    if (dice.one_in(stranger_odds_)) write_as_stranger(name, static_cast<int32_t>(index));
    if (fate_.strikes(growth_odds_)) {
      topic.partitions.emplace_back();
      fate_.trace("{} grows to {} partitions", name, topic.partitions.size());
    }
  }

  static void compact(Partition& partition) {
    std::map<std::optional<std::string>, int64_t> latest;
    int64_t stable_end = 0;
    for (const Stored& stored : partition.log) {
      if (stored.is(State::open)) break;
      if (stored.is(State::committed)) latest[stored.message.key] = stored.offset;
      stable_end = stored.offset + 1;
    }
    std::erase_if(partition.log, [&](const Stored& stored) {
      return stored.offset < stable_end &&
             (stored.is(State::aborted) || latest[stored.message.key] != stored.offset);
    });
  }

  // Its keys are its own, but its headers can look much like ours.
  void write_as_stranger(const std::string& topic, int32_t index) {
    const Message message{topic, index, fmt::format("stranger {}", fate_.dice.below(3)), "",
                          fate_.dice.pick({"", "junk", "1;7412345678901234567;sim2;9/0:9/0:0;r0",
                                           "1;1;sim;9/0:9/0:0;r0", "2;1;sim;a later format"})};
    TransactionPtr transaction;
    if (fate_.dice.one_in(4)) {
      transaction = begin();
      *transaction = {State::open,
                      false,
                      fate_.within(1s),
                      fate_.dice.pick({State::committed, State::aborted}),
                      {message}};
    }
    store(message, transaction);
  }

  Fate& fate_;
  Audit& audit_;
  int32_t default_partitions_;
  std::map<std::string, Topic> topics_;
  std::vector<TransactionPtr> open_;
  std::multimap<Instant, Message> late_;
  size_t compaction_odds_ = fate_.draw_odds(1);
  size_t stall_odds_ = fate_.draw_odds(25);
  size_t stranger_odds_ = fate_.draw_odds(5);
  size_t growth_odds_ = fate_.draw_odds(40);
};

}  // namespace pgsluice::test
