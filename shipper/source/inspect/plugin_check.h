// Whether the server would load an output plugin.
#pragma once

#include <optional>

#include "source/postgres/reconnecting.h"

namespace pgsluice {

// Returns why the plugin is not to be had, and throws if it is but refuses [slot.options].
//
// The sure test is a temporary slot, which lasts for a moment. Without `can_decode`, or without
// room for one, it goes by the catalog.
std::optional<Error> plugin_problem(const Config& config, Reconnecting& sql, Plugin plugin,
                                    bool can_decode);

}  // namespace pgsluice
