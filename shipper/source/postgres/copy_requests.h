// How `pgsluice snapshot` reaches the running shipper: NOTIFY, and a NOTIFY in answer.
//
// Anyone may NOTIFY, and a request holds SQL. So the sender stays connected, and is heeded only
// if it has the shipper's own role.
#pragma once

#include <optional>
#include <string>

#include "source/postgres/connection.h"
#include "source/tables.h"

namespace pgsluice {

// Returns once the shipper has accepted. Throws a configuration Error with its refusal.
void send_copy_request(const Config& config, const std::string& table, const std::string& where);

// Does nothing on a standby, which has no NOTIFY.
void listen_for_copy_requests(Connection& connection);
std::optional<CopyRequest> receive_copy_request(Connection& connection, const std::string& slot);
void answer_copy_request(Connection& connection, const CopyRequest& request,
                         const std::string& refusal);

}  // namespace pgsluice
