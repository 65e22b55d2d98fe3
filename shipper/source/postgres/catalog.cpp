#include "source/postgres/catalog.h"

#include <fmt/core.h>

#include <cctype>

#include "base/bytes.h"
#include "base/text.h"

namespace pgsluice {
namespace {

constexpr int first_version_with_failover_slots = 170000;

Lsn lsn_in(std::string_view text) {
  const auto lsn = parse_lsn(text);
  ensure(lsn.has_value(), "the server writes an LSN as it always has");
  return lsn.value_or(0);
}

}  // namespace

bool names_standby(std::string_view setting, std::string_view application) {
  // The number and keyword before a parenthesis are not names.
  const size_t list = setting.find_first_of("(\"");
  if (list != std::string_view::npos && setting[list] == '(') setting.remove_prefix(list + 1);
  std::string name;
  bool quoted = false;
  for (const char c : std::string(setting) + ',') {
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted ||
               (c != ',' && c != ')' && std::isspace(static_cast<unsigned char>(c)) == 0)) {
      name += c;
    } else if (name == "*" || equal_ignoring_case(name, application)) {
      return true;
    } else {
      name.clear();
    }
  }
  return false;
}

std::vector<Error> server_problems(Connection& connection) {
  std::vector<Error> problems;
  const Connection::Row row =
      connection
          .query(
              "SELECT current_setting('wal_level'), current_setting('synchronous_standby_names'), "
              "current_setting('application_name')")
          .at(0);
  if (row.at(0) != "logical") {
    problems.emplace_back(
        ErrorKind::configuration,
        fmt::format("the server's wal_level is {}, and must be logical", row.at(0)),
        "Run ALTER SYSTEM SET wal_level = logical; and restart PostgreSQL.");
  }
  if (names_standby(row.at(1), row.at(2))) {
    problems.emplace_back(
        ErrorKind::configuration,
        fmt::format(R"(synchronous_standby_names is '{}', which would make the shipper ("{}") )"
                    "a synchronous standby, and commits wait for Kafka",
                    row.at(1), row.at(2)),
        "List the real standbys by name in synchronous_standby_names.");
  }
  return problems;
}

void check_server(Connection& connection) {
  const std::vector<Error> problems = server_problems(connection);
  if (!problems.empty()) throw Error(problems.front());
}

std::optional<Slot> find_slot(Connection& connection, const SlotConfig& config, Plugin& plugin) {
  const std::string& name = config.name;
  // Which columns tell of an invalidation depends on the version.
  const auto rows = connection.query(
      "SELECT plugin, database, current_database(), confirmed_flush_lsn, active, "
      "wal_status = 'lost' OR to_jsonb(s) @> '{\"conflicting\": true}' OR "
      "to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL "
      "FROM pg_replication_slots s WHERE slot_name = $1",
      {name});
  if (rows.empty()) return std::nullopt;
  const Connection::Row& row = rows.front();
  plugin = row.at(0) == "pgoutput" ? Plugin::pgoutput : Plugin::pgsluice;
  const bool as_pgoutput =
      (config.plugin == Plugin::automatic ? plugin : config.plugin) == Plugin::pgoutput;
  const std::string_view wanted = as_pgoutput ? "pgoutput" : "pgsluice";
  if (row.at(0) != wanted || row.at(1) != row.at(2)) {
    throw Error(
        ErrorKind::configuration,
        fmt::format(R"(the slot "{}" has the plugin "{}" and the database "{}", where the )"
                    R"(shipper needs "{}" and "{}")",
                    name, row.at(0), row.at(1), wanted, row.at(2)),
        "Check slot.plugin. Slot names are shared by the whole server: for another stream, choose "
        "another slot.name. To take this slot over, also run pgsluice adopt --copy-slot.");
  }
  // A slot that is still being created has no position.
  return Slot{parse_lsn(row.at(3)).value_or(0), row.at(4) == "t", row.at(5) == "t"};
}

void create_slot(Connection& connection, const std::string& name, const std::string& plugin) {
  const bool failover = PQserverVersion(connection.get()) >= first_version_with_failover_slots;
  connection.query_without_time_limit(
      fmt::format("SELECT pg_create_logical_replication_slot($1, $2{})",
                  failover ? ", failover => NOT pg_is_in_recovery()" : ""),
      {name, plugin});
}

void create_temporary_slot(Connection& connection, const std::string& name,
                           const std::string& plugin) {
  connection.query_without_time_limit(
      fmt::format("CREATE_REPLICATION_SLOT {} TEMPORARY LOGICAL {} NOEXPORT_SNAPSHOT",
                  in_quotes(name, '"'), plugin),
      {});
}

bool is_unavailable(const ServerError& error) {
  return error.sqlstate() == "58P01" || error.sqlstate() == "42501";
}

Error explained(const ServerError& error) {
  const std::string_view code = error.sqlstate();
  std::string_view hint = error.hint();
  if (code == "58P01" && std::string_view(error.what()).contains("pgoutput")) {
    hint = "pgoutput is part of PostgreSQL. Check the server's dynamic_library_path.";
  } else if (code == "58P01") {
    hint = "Install the pgsluice extension on the server, for its version of PostgreSQL.";
  } else if (code == "42501") {
    hint =
        "Add the plugin to those that output_plugin_libraries lists, as in ALTER SYSTEM SET "
        "output_plugin_libraries = pgoutput, test_decoding, pgsluice; and run SELECT "
        "pg_reload_conf();";
  } else if (code == "53400") {
    hint = "Drop a slot that is not needed, or raise max_replication_slots and restart the server.";
  } else if (code == "55000") {
    // Such as a slot that was invalidated a moment ago, which the next attempt reports.
    return {ErrorKind::transient, error.what(), hint};
  } else if (!code.starts_with("22") && !code.starts_with("42") && code != "0A000") {
    return {error.kind(), error.what(), hint};
  }
  return {ErrorKind::configuration, error.what(), hint.empty() ? "Check [slot.options]." : hint};
}

Visibility read_visibility(Connection& connection, Lsn& wal_end) {
  // A standby shows a commit just before it counts the record as replayed.
  const Connection::Row row =
      connection
          .query(
              "SELECT pg_current_snapshot(), CASE WHEN pg_is_in_recovery() THEN "
              "pg_last_wal_replay_lsn() + 64 ELSE pg_current_wal_insert_lsn() END")
          .at(0);
  wal_end = lsn_in(row.at(1));
  return Visibility(row.at(0));
}

Server identify_server(Connection& connection, const std::string& slot) {
  Server server;
  server.standby = connection.query("SELECT pg_is_in_recovery()").at(0).at(0) == "t";
  const Connection::Row row = connection.query("IDENTIFY_SYSTEM").at(0);
  server.source = {number_in<uint64_t>(row.at(0)), slot};
  server.timeline = number_in<uint32_t>(row.at(1));
  server.wal_end = lsn_in(row.at(2));
  server.database = row.at(3);
  if (server.timeline == 1) return server;

  const std::string file =
      connection.query(fmt::format("TIMELINE_HISTORY {}", server.timeline)).at(0).at(1);
  for (std::string_view rest = file; !rest.empty();) {
    std::string_view line = trim(take_until(rest, '\n'));
    const auto timeline = parse_number<uint32_t>(take_until(line, '\t'));
    const auto fork = parse_lsn(take_until(line, '\t'));
    if (timeline && fork) server.forks[*timeline] = *fork;
  }
  return server;
}

}  // namespace pgsluice
