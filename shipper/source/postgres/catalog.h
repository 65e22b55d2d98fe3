// What the shipper asks of the server in SQL, on an ordinary connection.
#pragma once

#include <optional>
#include <string>

#include "model/server.h"
#include "source/postgres/connection.h"

namespace pgsluice {

// Throws a configuration Error if the server or the role cannot stream, or not harmlessly.
void check_server(Connection& connection);
// Throws a configuration Error for a malformed pattern, or a column pattern that matches nothing.
void check_patterns(Connection& connection, const TablesConfig& tables);

// Throws a configuration Error if the slot has another database or plugin.
std::optional<Slot> find_slot(Connection& connection, const std::string& name,
                              std::string_view plugin);
void create_slot(Connection& connection, const std::string& name, const std::string& plugin);

// On a replication connection.
Server identify_server(Connection& connection, const std::string& slot);

// Whether this value of synchronous_standby_names would make commits wait for that application.
bool names_standby(std::string_view setting, std::string_view application);
// A glob, or "re:" and a regular expression, as an anchored regular expression for PostgreSQL.
std::string regex_of(std::string_view pattern);

}  // namespace pgsluice
