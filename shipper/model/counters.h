// What became of the changes since the process started. Only the pipeline's thread writes them.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

namespace pgsluice {

// From each change's commit until Kafka had its records for good.
struct Latencies {
  static constexpr std::array bounds_s{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,  0.1,   0.25,
                                       0.5,   1.0,    2.5,   10.0, 60.0,  600.0, 3600.0};

  std::array<uint64_t, bounds_s.size() + 1> counts{};  // Not cumulative.
  double sum_s = 0;
};

struct Counters {
  // Indexed by Op, and then one for copied rows.
  using ByOperation = std::array<uint64_t, 6>;
  static constexpr size_t copied_index = 5;
  static constexpr size_t max_named_tables = 200;

  uint64_t changes = 0;  // Past the checkpoint and the filters.
  uint64_t copied_rows = 0;
  uint64_t records = 0;
  uint64_t left_to_copy = 0;  // Changes to a table with no key, whose copy shows their effect.
  uint64_t filtered = 0;
  uint64_t skipped_by_setting = 0;  // By events.skip, events.truncates or the outbox.
  uint64_t skipped_by_script = 0;
  uint64_t skipped_by_operator = 0;
  uint64_t dead_letters = 0;
  uint64_t keyless_deletes = 0;
  uint64_t partition_truncates = 0;
  uint64_t changes_before_checkpoint = 0;  // Sent again by the server.
  uint64_t records_found_in_kafka = 0;
  uint64_t topics_created = 0;
  uint64_t retries = 0;  // Sessions that a transient fault has ended.
  // By "schema.name". Messages, and tables past the first max_named_tables, count under "".
  std::map<std::string, ByOperation> by_table;
  Latencies latencies;
};

}  // namespace pgsluice
