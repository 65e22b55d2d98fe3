// An operator's explicit decisions about the checkpoint. The shipper must be stopped for them.
#pragma once

#include "pipeline/session.h"

namespace pgsluice {

// Starts a checkpoint where the slot is. Over a gap it needs `accept_gap`, and then makes the
// slot anew if it is missing or invalidated.
void adopt(const Environment& environment, bool accept_gap);

// Gives up the change that stopped the stream.
void skip(const Environment& environment, const Position& position);

}  // namespace pgsluice
