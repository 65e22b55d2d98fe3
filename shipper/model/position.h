// Where a change lies in the stream. Positions rise in the order that changes are delivered.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"

namespace pgsluice {

using Lsn = uint64_t;

// A row's LSN alone goes backwards between transactions, and the rows of a COPY share one.
struct Position {
  Lsn commit_lsn = 0;  // Where the commit record starts. Confirming it resends the transaction.
  Lsn lsn = 0;
  uint32_t index = 0;  // Among the changes that share `lsn`, counted before any filter.

  // Before the changes of a commit that starts at `lsn`, and after all earlier ones.
  static Position progress(Lsn lsn) { return {lsn, 0, 0}; }

  friend std::strong_ordering operator<=>(const Position&, const Position&) = default;
};

// "16/B374D848", as PostgreSQL writes it.
std::string format_lsn(Lsn lsn);
std::optional<Lsn> parse_lsn(std::string_view text);

// "16/B374D848:16/B374D000:0".
void append_position(Buffer& out, const Position& position);
std::string format_position(const Position& position);
std::optional<Position> parse_position(std::string_view text);

}  // namespace pgsluice
