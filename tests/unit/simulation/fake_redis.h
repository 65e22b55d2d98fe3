// A Redis that can come back older or empty, and a connection to it.
#pragma once

#include "checkpoint/store.h"
#include "simulation/audit.h"

namespace pgsluice::test {

class FakeRedis {
 public:
  FakeRedis(Fate& fate, Audit& audit) : fate_(fate), audit_(audit) {}

  void work() {
    if (states_.size() == 1 || !fate_.strikes(loss_odds_)) return;
    const size_t lost = 1 + fate_.dice.below(states_.size() - 1);
    states_.resize(fate_.dice.pick<size_t>({1, states_.size() - 1, states_.size() - lost}));
    fate_.trace("Redis goes back to write {}", states_.back().token);
  }

 private:
  friend class FakeStore;

  struct State {
    uint64_t token = 0;
    Entries entries;
  };

  uint64_t write(const Entries& changed) {
    State state{++writes_, states_.back().entries};
    for (const auto& [name, value] : changed) {
      fate_.trace("  Redis write {} has {} {}", writes_, name, value);
      state.entries[name] = value;
    }
    states_.push_back(std::move(state));
    audit_.on_checkpoint(changed, false);
    return writes_;
  }

  Fate& fate_;
  Audit& audit_;
  std::vector<State> states_{1};
  uint64_t writes_ = 0;
  size_t loss_odds_ = fate_.draw_odds(500);
};

class FakeStore final : public Store {
 public:
  explicit FakeStore(FakeRedis& redis) : redis_(redis), fate_(redis.fate_) {
    fate_.remote_call("connect to Redis");
  }

  Entries claim() override {
    fate_.remote_call("claim");
    token_ = redis_.write({});
    Entries entries = redis_.states_.back().entries;
    fate_.remote_call("hear of the claim");
    return entries;
  }

  void save(const Entries& changed) override {
    // As in the real store, one failed write makes all later ones fail.
    const uint64_t expected = std::exchange(token_, no_token);
    fate_.remote_call("save");
    if (redis_.states_.back().token != expected) throw fate_.failure("save over other data");
    const uint64_t next = redis_.write(changed);
    fate_.remote_call("hear of the save");
    token_ = next;
  }

 private:
  static constexpr uint64_t no_token = UINT64_MAX;

  FakeRedis& redis_;
  Fate& fate_;
  uint64_t token_ = no_token;
};

}  // namespace pgsluice::test
