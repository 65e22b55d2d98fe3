#include "source/inspect/plugin_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "source/plugin/plugin_protocol.h"
#include "source/postgres/catalog.h"

namespace pgsluice {
namespace {

// Only newer servers have the list, and they show it only to privileged roles.
std::optional<Error> allow_list_problem(Connection& sql, const std::string& plugin) {
  const auto rows =
      sql.query("SELECT setting FROM pg_settings WHERE name = 'output_plugin_libraries'");
  if (rows.empty()) return std::nullopt;
  Names allowed = split_list_option(rows[0].at(0));
  if (std::find(allowed.begin(), allowed.end(), plugin) != allowed.end()) return std::nullopt;
  allowed.push_back(plugin);
  for (std::string& name : allowed) name = sql.literal(name);
  return Error(
      ErrorKind::configuration, "output_plugin_libraries does not list " + plugin,
      fmt::format("Run ALTER SYSTEM SET output_plugin_libraries = {}; SELECT pg_reload_conf();",
                  fmt::join(allowed, ", ")));
}

std::optional<Error> catalog_problem(Connection& sql, const std::string& plugin) {
  if (plugin == "pgoutput" ||
      !sql.query("SELECT FROM pg_available_extensions WHERE name = $1", {plugin}).empty()) {
    return allow_list_problem(sql, plugin);
  }
  return Error(
      ErrorKind::configuration, "the server does not have the plugin " + plugin,
      fmt::format("Install the package postgresql-{0}-pgsluice or pgsluice_{0} on the server.",
                  PQserverVersion(sql.get()) / 10000));
}

void try_options(const Config& config, Connection& connection, const std::string& slot) {
  std::string arguments;
  for (const auto& [name, value] : make_plugin_protocol(config, connection, true)->start_options())
    arguments += fmt::format(", {}, {}", connection.literal(name), connection.literal(value));
  connection.query(
      fmt::format("SELECT FROM pg_logical_slot_peek_binary_changes($1, '0/1', 1{})", arguments),
      {slot});
}

}  // namespace

std::optional<Error> plugin_problem(const Config& config, Reconnecting& sql, Plugin plugin,
                                    bool can_decode) {
  const std::string name = plugin == Plugin::pgoutput ? "pgoutput" : "pgsluice";
  if (!can_decode) return catalog_problem(sql.get(), name);

  Connection trial(sql.parameters(), config.db.timeout);
  const std::string slot = fmt::format("pgsluice_check_{}", PQbackendPID(trial.get()));
  try {
    // A new slot waits for running transactions, but only after it has loaded the plugin.
    trial.query("SET statement_timeout = '1s'");
    trial.query("SELECT pg_create_logical_replication_slot($1, $2, true)", {slot, name});
    if (plugin == Plugin::pgsluice) try_options(config, trial, slot);
    trial.query("SELECT pg_drop_replication_slot($1)", {slot});
    return std::nullopt;
  } catch (const ServerError& error) {
    if (error.sqlstate() == "57014") return std::nullopt;
    if (error.sqlstate() == "53400") return catalog_problem(sql.get(), name);
    if (!is_unavailable(error)) throw explained(error);
    return catalog_problem(sql.get(), name).value_or(explained(error));
  }
}

}  // namespace pgsluice
