// Moving another reader's slot to the pgsluice plugin, by copying it.
#pragma once

#include <functional>
#include <string>

#include "config/config.h"

namespace pgsluice {

// Makes slot.name a copy of `original`, and calls `use`. If that throws, it drops the copy again,
// since a slot that nobody reads keeps WAL for ever. The original is left as it is.
void with_slot_copy(const Config& config, const std::string& original,
                    const std::function<void()>& use);

}  // namespace pgsluice
