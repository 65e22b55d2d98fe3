// PostgreSQL's built-in plugin, for servers on which none can be installed.
#pragma once

#include <memory>

#include "source/postgres/protocol.h"

namespace pgsluice {

// Throws a configuration Error for an option that only our plugin has.
void check_pgoutput_options(const SlotConfig& slot);

// The arguments must outlive the result.
std::unique_ptr<Protocol> make_pgoutput_protocol(const Config& config, Reconnecting& sql);

}  // namespace pgsluice
