// The sink's regrouping of records.

#include "sink/partition_runs.h"

#include <doctest/doctest.h>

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

TEST_CASE("partition runs: records come back whole, by partition, and in order within each") {
  Dice dice(1);
  const auto text = [&] { return std::string(dice.below(40), static_cast<char>(dice.bits())); };
  const auto text_or_null = [&] { return dice.one_in(4) ? std::nullopt : std::optional(text()); };
  PartitionRuns runs;
  for (int round = 0; round < 3; ++round) {
    std::vector<KeptRecord> sent;
    for (;;) {
      const KeptRecord kept{dice.below(3),  static_cast<int32_t>(dice.below(5)),
                            dice.bits(),    text_or_null(),
                            text_or_null(), text(),
                            text()};
      const Record record{kept.partition, kept.key, kept.value, kept.identity, kept.headers};
      if (!runs.has_room_for(record)) break;
      runs.add(kept.topic, record, kept.ticket);
      sent.push_back(kept);
    }
    std::vector<KeptRecord> released;
    runs.release([&](TopicId topic, const Record& record, Ticket ticket) {
      released.push_back({topic, record.partition, ticket, std::optional<std::string>(record.key),
                          std::optional<std::string>(record.value), std::string(record.identity),
                          std::string(record.headers)});
    });

    std::ranges::stable_sort(
        sent, {}, [](const KeptRecord& each) { return std::pair(each.topic, each.partition); });
    CHECK(sent.size() > 1000);
    CHECK(released == sent);
  }
}

}  // namespace
}  // namespace pgsluice::test
