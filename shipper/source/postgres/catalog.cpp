#include "source/postgres/catalog.h"

#include <fmt/core.h>

#include <cctype>

#include "base/bytes.h"
#include "base/log.h"
#include "base/text.h"

namespace pgsluice {
namespace {

constexpr int first_version_with_failover_slots = 170000;

constexpr const char* user_tables =
    "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace AND c.relkind IN ('r', 'p', 'm') "
    "AND n.nspname NOT IN ('pg_catalog', 'information_schema')";

template <class T>
T from_server(const std::optional<T>& value) {
  ensure(value.has_value(), "the server's answer is well formed");
  return value.value_or(T());
}

bool matches(Connection& connection, std::string_view setting, const std::string& pattern,
             bool columns) {
  // The first test compiles the pattern even if there is no table to try it on.
  const std::string sql = fmt::format(
      "SELECT '' ~ $1, EXISTS (SELECT FROM {} {} WHERE concat_ws('.', n.nspname, c.relname{}) ~ "
      "$1)",
      user_tables,
      columns ? "JOIN pg_attribute a ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped" : "",
      columns ? ", a.attname" : "");
  try {
    return connection.query(sql, {regex_of(pattern)}).at(0).at(1) == "t";
  } catch (const ServerError& error) {
    if (!error.sqlstate().starts_with("22")) throw;
    throw Error(
        ErrorKind::configuration,
        fmt::format(R"({} has the malformed pattern "{}": {})", setting, pattern, error.what()),
        R"(After "re:" comes a regular expression as PostgreSQL reads it.)");
  }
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

std::string regex_of(std::string_view pattern) {
  if (pattern.starts_with("re:")) {
    pattern.remove_prefix(3);
    // Options such as (?i) must come first.
    const bool has_options = pattern.starts_with("(?") && pattern.size() > 2 &&
                             std::isalpha(static_cast<unsigned char>(pattern[2])) != 0;
    const size_t body = has_options ? pattern.find(')') + 1 : 0;
    return fmt::format("{}^(?:{})$", pattern.substr(0, body), pattern.substr(body));
  }
  std::string regex = "^";
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '*' || pattern[i] == '?') {
      regex += pattern[i] == '*' ? ".*" : ".";
      continue;
    }
    if (pattern[i] == '\\' && i + 1 < pattern.size()) ++i;
    if (std::ispunct(static_cast<unsigned char>(pattern[i])) != 0) regex += '\\';
    regex += pattern[i];
  }
  return regex + '$';
}

void check_server(Connection& connection) {
  const Connection::Row row =
      connection
          .query(
              "SELECT current_setting('wal_level'), current_setting('synchronous_standby_names'), "
              "current_setting('application_name')")
          .at(0);
  if (row.at(0) != "logical") {
    throw Error(ErrorKind::configuration,
                fmt::format("the server's wal_level is {}, and must be logical", row.at(0)),
                "Run ALTER SYSTEM SET wal_level = logical; and restart PostgreSQL.");
  }
  if (names_standby(row.at(1), row.at(2))) {
    throw Error(
        ErrorKind::configuration,
        fmt::format(R"(synchronous_standby_names is '{}', which would make the shipper ("{}") )"
                    "a synchronous standby, and commits wait for Kafka",
                    row.at(1), row.at(2)),
        "List the real standbys by name in synchronous_standby_names.");
  }
}

void check_patterns(Connection& connection, const TablesConfig& tables) {
  for (const std::string& pattern : tables.include) {
    if (matches(connection, "tables.include", pattern, false)) continue;
    log::warning(R"(tables.include has "{}", which matches no table yet; patterns are matched )"
                 "against schema.table, without quotes and with case",
                 pattern);
  }
  for (const std::string& pattern : tables.exclude) {
    if (matches(connection, "tables.exclude", pattern, false)) continue;
    log::warning(R"(tables.exclude has "{}", which matches no table yet)", pattern);
  }
  for (const std::string& pattern : tables.exclude_columns) {
    if (matches(connection, "tables.exclude_columns", pattern, true)) continue;
    throw Error(ErrorKind::configuration,
                fmt::format(R"(tables.exclude_columns has "{}", which matches no column)", pattern),
                "Write schema.table.column, without quotes and in its own case. If the column was "
                "renamed, exclude it by its new name.");
  }
}

std::optional<Slot> find_slot(Connection& connection, const std::string& name,
                              std::string_view plugin) {
  // Which columns tell of an invalidation depends on the version.
  const auto rows = connection.query(
      "SELECT plugin, database, current_database(), confirmed_flush_lsn, active, "
      "wal_status = 'lost' OR to_jsonb(s) @> '{\"conflicting\": true}' OR "
      "to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL "
      "FROM pg_replication_slots s WHERE slot_name = $1",
      {name});
  if (rows.empty()) return std::nullopt;
  const Connection::Row& row = rows.front();
  if (row.at(0) != plugin || row.at(1) != row.at(2)) {
    throw Error(ErrorKind::configuration,
                fmt::format(R"(the slot "{}" has the plugin "{}" and the database "{}", where the )"
                            R"(shipper needs "{}" and "{}")",
                            name, row.at(0), row.at(1), plugin, row.at(2)),
                "Slot names are shared by the whole server: choose another slot.name.");
  }
  // A slot that is still being created has no position.
  return Slot{parse_lsn(row.at(3)).value_or(0), row.at(4) == "t", row.at(5) == "t"};
}

void create_slot(Connection& connection, const std::string& name, const std::string& plugin) {
  log::info(R"(creating the slot "{}", which waits for running transactions to end)", name);
  const bool failover = PQserverVersion(connection.get()) >= first_version_with_failover_slots;
  connection.query_without_time_limit(
      fmt::format("SELECT pg_create_logical_replication_slot($1, $2{})",
                  failover ? ", failover => NOT pg_is_in_recovery()" : ""),
      {name, plugin});
}

Server identify_server(Connection& connection, const std::string& slot) {
  Server server;
  server.standby = connection.query("SELECT pg_is_in_recovery()").at(0).at(0) == "t";
  const Connection::Row row = connection.query("IDENTIFY_SYSTEM").at(0);
  server.source = {from_server(parse_number<uint64_t>(row.at(0))), slot};
  server.timeline = from_server(parse_number<uint32_t>(row.at(1)));
  server.wal_end = from_server(parse_lsn(row.at(2)));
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
