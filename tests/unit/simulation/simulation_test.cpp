// The real pipeline against simulated servers, with faults at every step.
//
// PGSLUICE_SEEDS=1-50000 runs those seeds. PGSLUICE_SEEDS=17 runs one, and prints all that happens.

#include <doctest/doctest.h>

#include <cstdlib>

#include "base/text.h"
#include "simulation/world.h"

namespace pgsluice::test {
namespace {

TEST_CASE("simulation: whatever fails, each change arrives once and in order") {
  const char* chosen = std::getenv("PGSLUICE_SEEDS");
  std::string_view range = chosen != nullptr ? chosen : "1-1000";
  const uint64_t first = parse_number<uint64_t>(take_until(range, '-')).value_or(0);
  const uint64_t last = range.empty() ? first : parse_number<uint64_t>(range).value_or(0);
  REQUIRE_MESSAGE((first >= 1 && first <= last), "PGSLUICE_SEEDS is a seed from 1 up, or FROM-TO");

  Tally tally;
  for (uint64_t seed = first; seed <= last; ++seed) {
    const std::string breach = World(seed, first == last, tally).run();
    CHECK_MESSAGE(breach.empty(), fmt::format("PGSLUICE_SEEDS={}: {}", seed, breach));
  }
  fmt::print(
      "simulated {} seeds: {} records, {} crashes, {} clean stops, {} changes of mode, {} records "
      "found by read-back, {} changes sent again by the server\n",
      last - first + 1, tally.records, tally.crashes, tally.clean_stops, tally.mode_changes,
      tally.found_by_read_back, tally.sent_again_by_server);

  // A simulation that no longer reaches the hard cases would pass without proving anything.
  if (const uint64_t seeds = last - first + 1; seeds >= 1000) {
    CHECK(tally.records > 50 * seeds);
    CHECK(tally.crashes > seeds);
    CHECK(tally.clean_stops > seeds);
    CHECK(tally.mode_changes > seeds / 4);
    CHECK(tally.found_by_read_back > seeds);
    CHECK(tally.sent_again_by_server > seeds);
  }
}

}  // namespace
}  // namespace pgsluice::test
