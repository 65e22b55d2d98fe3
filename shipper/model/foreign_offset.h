// How far another reader of the slot had delivered, in the terms of Debezium's stored offset.
#pragma once

#include <cstdint>
#include <optional>

#include "model/position.h"

namespace pgsluice {

struct ForeignOffset {
  // The transaction that it may have stopped in. Its commit's LSN is not stored.
  struct Within {
    uint32_t xid = 0;
    std::optional<int64_t> time_us;
    bool begun = true;  // False if nothing but its BEGIN was delivered.
    // How many of the rows at `lsn` were. Older versions do not say.
    std::optional<uint64_t> rows_at_lsn;
  };

  Lsn lsn = 0;           // Of the last event.
  Lsn whole_before = 0;  // Every commit that starts before this was delivered.
  std::optional<Within> within;
};

}  // namespace pgsluice
