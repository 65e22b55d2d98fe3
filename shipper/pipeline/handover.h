// Going on exactly where another reader of the slot stopped.
#pragma once

#include "model/foreign_offset.h"
#include "pipeline/session.h"

namespace pgsluice {

// Reads the slot, which the session has taken, as far as the offset, and confirms nothing. It
// sends what the last change lacks. Where the offset leaves doubt, the mark lies early. Empty if
// the slot is already past the offset.
std::optional<Mark> find_handover(Session& session, const Slot& slot, const ForeignOffset& offset);

// Notes that the topics already have the rows of every table that is included now.
void count_tables_as_copied(Session& session);

}  // namespace pgsluice
