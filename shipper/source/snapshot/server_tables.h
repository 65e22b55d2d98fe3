// Tables, on the server that the stream comes from.
#pragma once

#include <memory>

#include "source/postgres/protocol.h"
#include "source/tables.h"

namespace pgsluice {

// The arguments must outlive the result.
std::unique_ptr<Tables> open_server_tables(const Config& config, Reconnecting& sql,
                                           Protocol& protocol);

}  // namespace pgsluice
