// The sink's copies of records.

#include "sink/partition_runs.h"

#include <doctest/doctest.h>

#include <deque>
#include <string>

#include "dice.h"

namespace pgsluice::test {
namespace {

struct KeptRecord {
  TopicId topic = 0;
  int32_t partition = 0;
  Ticket ticket = 0;
  std::optional<std::string> key;
  std::optional<std::string> value;
  std::string identity;
  std::string headers;

  bool operator==(const KeptRecord&) const = default;
};

KeptRecord kept_of(TopicId topic, const PartitionRuns::Entry& entry) {
  const Record record = entry.record();
  return {topic,
          record.partition,
          entry.ticket(),
          std::optional<std::string>(record.key),
          std::optional<std::string>(record.value),
          std::string(record.identity),
          std::string(record.headers)};
}

TEST_CASE("partition runs: records stay whole and in order until their whole run is settled") {
  Dice dice(1);
  const auto text = [&] {
    return std::string(dice.below(dice.one_in(200) ? 40'000 : 40), static_cast<char>(dice.bits()));
  };
  const auto text_or_null = [&] { return dice.one_in(4) ? std::nullopt : std::optional(text()); };
  PartitionRuns runs;
  std::vector<KeptRecord> sent;
  std::vector<KeptRecord> settled;
  std::deque<std::pair<TopicId, const PartitionRuns::Entry*>> in_flight;
  size_t footprint = 0;
  const auto close = [&](PartitionRuns::Run& run) {
    runs.close(run);
    for (const auto& entry : run.entries) {
      in_flight.emplace_back(run.topic, &entry);
      footprint -= entry.record().footprint();
    }
  };
  const auto settle = [&] {
    settled.push_back(kept_of(in_flight.front().first, *in_flight.front().second));
    runs.settle(*in_flight.front().second);
    in_flight.pop_front();
  };

  for (int i = 0; i < 20'000; ++i) {
    const KeptRecord kept{dice.below(3),  static_cast<int32_t>(dice.below(5)),
                          dice.bits(),    text_or_null(),
                          text_or_null(), text(),
                          text()};
    const Record record{kept.partition, kept.key, kept.value, kept.identity, kept.headers};
    PartitionRuns::Run& run = runs.add(kept.topic, record, kept.ticket);
    sent.push_back(kept);
    footprint += record.footprint();
    if (dice.one_in(100)) close(dice.one_in(2) ? run : *runs.oldest());
    while (!in_flight.empty() && dice.one_in(2)) settle();
    REQUIRE(runs.open_footprint() == footprint);
    REQUIRE(runs.unsettled_records() == sent.size() - settled.size());
    REQUIRE(runs.has_closed() == !in_flight.empty());
  }
  while (runs.oldest() != nullptr) close(*runs.oldest());
  while (!in_flight.empty()) settle();

  for (auto* records : {&sent, &settled}) {
    std::ranges::stable_sort(
        *records, {}, [](const KeptRecord& each) { return std::pair(each.topic, each.partition); });
  }
  CHECK(settled == sent);
  CHECK_FALSE(runs.has_closed());
}

TEST_CASE("partition runs: an empty value has an address, so that it does not become a null") {
  PartitionRuns runs;
  const Record record = runs.add(0, {0, std::nullopt, "", {}}, 0).entries.front().record();
  CHECK(record.value.value_or(std::string_view()).data() != nullptr);
}

}  // namespace
}  // namespace pgsluice::test
