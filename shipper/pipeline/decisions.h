// An operator's explicit decisions about the checkpoint. The shipper must be stopped for them.
#pragma once

#include "model/foreign_offset.h"
#include "pipeline/session.h"

namespace pgsluice {

struct Adoption {
  bool accept_gap = false;
  std::optional<ForeignOffset> from;
  bool tables_are_copied = false;  // The slot's last reader has put their rows into Kafka.
};

// Starts a checkpoint where the slot is, or at `from`. Over a gap it needs `accept_gap`, and then
// makes the slot anew if it is missing or invalidated.
void adopt(const Environment& environment, const Adoption& adoption);

// Gives up the change that stopped the stream.
void skip(const Environment& environment, const Position& position);

}  // namespace pgsluice
