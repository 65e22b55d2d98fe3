// What a slot costs the server, as the server tells it.
#pragma once

#include <cstdint>
#include <optional>

namespace pgsluice {

struct SlotUsage {
  int64_t lag_bytes = 0;       // WAL that its reader has not confirmed.
  int64_t retained_bytes = 0;  // WAL that it keeps on disk.
  // WAL that can be written before it is lost. Empty without max_slot_wal_keep_size.
  std::optional<int64_t> headroom_bytes;
};

}  // namespace pgsluice
