// A script that skips some rows and sends others to several topics.
#pragma once

#include <vector>

#include "script/script.h"
#include "simulation/history.h"

namespace pgsluice::test {

// The same for the same change, and sorted. Tables come to use the topic "rare" only late.
inline std::vector<std::string_view> scripted_topics(bool keyless, const Position& position) {
  const uint64_t draw = (position.lsn * 31 + position.index) * 0x9e3779b97f4a7c15 >> 40U;
  if (draw % 7 == 0) return {};
  if (keyless) return {"keyless.log"};
  std::vector<std::string_view> topics{"all"};
  if (draw % 3 == 0) topics.emplace_back("placed");
  if (draw % 23 == 0) topics.emplace_back("rare");
  return topics;
}

// Each version of the script from 1 up sends other rows there, so none is sure to arrive.
inline constexpr std::string_view versioned_topic = "versioned";

class FakeScript final : public Script {
 public:
  FakeScript(Fate& fate, uint64_t version) : fate_(fate), version_(version) {}

  void start(PartitionCount partition_count) override {
    partition_count_ = std::move(partition_count);
  }

  Verdict process(const Change& change) override {
    fate_.local_call("script");
    destinations_.clear();
    for (const auto topic : scripted_topics(change.table->key.empty(), change.position)) {
      Destination& to = destinations_.emplace_back();
      to.topic = topic;
      if (topic == "placed") {
        to.partition = change.row()->values[0].bytes.back() % partition_count_(topic);
      }
    }
    if (version_ != 0 && !change.table->key.empty() &&
        (change.position.lsn / 8 + version_) % 2 == 0) {
      destinations_.push_back({versioned_topic});
    }
    return {destinations_, {}};
  }

 private:
  Fate& fate_;
  uint64_t version_;
  PartitionCount partition_count_;
  std::vector<Destination> destinations_;
};

}  // namespace pgsluice::test
