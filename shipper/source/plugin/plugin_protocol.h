// The pgsluice output plugin, through its batch protocol.
#pragma once

#include <memory>

#include "source/postgres/protocol.h"

namespace pgsluice {

// Throws a configuration Error for a slot option that the shipper must set itself.
void check_slot_options(const Config& config);

// An ERROR discards the transactions that the plugin held. Without holding, all before it come.
std::unique_ptr<Protocol> make_plugin_protocol(const Config& config, Connection& sql,
                                               bool may_hold);

}  // namespace pgsluice
