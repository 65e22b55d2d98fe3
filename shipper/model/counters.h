// What became of the changes since the process started. Only the pipeline's thread writes them.
#pragma once

#include <cstdint>

namespace pgsluice {

struct Counters {
  uint64_t changes = 0;  // Past the checkpoint and the filters.
  uint64_t copied_rows = 0;
  uint64_t records = 0;
  uint64_t left_to_copy = 0;  // Changes to a table with no key, whose copy shows their effect.
  uint64_t filtered = 0;
  uint64_t skipped_by_script = 0;
  uint64_t skipped_by_operator = 0;
  uint64_t dead_letters = 0;
  uint64_t keyless_deletes = 0;
  uint64_t partition_truncates = 0;
  uint64_t changes_before_checkpoint = 0;  // Sent again by the server.
  uint64_t records_found_in_kafka = 0;
  uint64_t topics_created = 0;
};

}  // namespace pgsluice
