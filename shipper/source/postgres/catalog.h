// What the shipper asks of the server in SQL, on an ordinary connection.
#pragma once

#include <optional>
#include <string>

#include "model/copy.h"
#include "model/server.h"
#include "source/postgres/connection.h"

namespace pgsluice {

// Why the server cannot stream, or not harmlessly, as configuration Errors.
std::vector<Error> server_problems(Connection& connection);
// Throws the first of them.
void check_server(Connection& connection);

// Sets `plugin` to the slot's. Throws a configuration Error if that or its database is the wrong
// one.
std::optional<Slot> find_slot(Connection& connection, const SlotConfig& config, Plugin& plugin);
void create_slot(Connection& connection, const std::string& name, const std::string& plugin);
// On a replication connection, with which it ends.
void create_temporary_slot(Connection& connection, const std::string& name,
                           const std::string& plugin);

// Whether a command failed because the server lacks its plugin, or does not allow it.
bool is_unavailable(const ServerError& error);
// Names the fix for the usual failures of a command that loads the plugin.
Error explained(const ServerError& error);

// What the current statement or transaction sees. All of that commits before `wal_end`.
Visibility read_visibility(Connection& connection, Lsn& wal_end);

// On a replication connection.
Server identify_server(Connection& connection, const std::string& slot);

// Whether this value of synchronous_standby_names would make commits wait for that application.
bool names_standby(std::string_view setting, std::string_view application);

}  // namespace pgsluice
