#include "source/inspect/setup_sql.h"

#include <fmt/format.h>

#include "base/text.h"
#include "source/postgres/patterns.h"

namespace pgsluice {
namespace {

constexpr std::string_view script =
    R"(-- For psql, as a superuser, in the database {database}. It is safe to run again.
\set ON_ERROR_STOP on
SET standard_conforming_strings = on;
SELECT current_database() <> {database_text} AS elsewhere \gset
\if :elsewhere
DO $$ BEGIN RAISE 'connect to the database that the first line names'; END $$;
\endif

-- The role. One that exists keeps its password.
SELECT {create_role}
WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = {user_text}) \gexec
ALTER ROLE {user} REPLICATION;

-- It copies the rows that the tables and their partitions already have.
SELECT DISTINCT unnest(ARRAY[
  format('GRANT USAGE ON SCHEMA %s TO %I', part.relnamespace::regnamespace, {user_text}),
  format('GRANT SELECT ON %s TO %I', part.oid::regclass, {user_text})])
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace,
  LATERAL (SELECT c.oid UNION SELECT relid::oid FROM pg_partition_tree(c.oid) WHERE c.relkind = 'p') AS tree (oid)
  JOIN pg_class part USING (oid)
WHERE c.relkind IN ('r', 'p') AND c.relpersistence = 'p' AND c.oid >= 16384
  AND {included} \gexec

-- Newer servers load only the output plugins that they list.
SELECT format('ALTER SYSTEM SET output_plugin_libraries = %s', concat_ws(', ', nullif(setting, ''), 'pgsluice')),
  'SELECT pg_reload_conf()'
FROM pg_settings WHERE name = 'output_plugin_libraries' AND setting !~ '\mpgsluice\M' \gexec

SELECT 'ALTER SYSTEM SET wal_level = logical',
  'DO $$ BEGIN RAISE WARNING ''restart PostgreSQL, so that wal_level is logical''; END $$'
WHERE current_setting('wal_level') <> 'logical' \gexec

-- While the shipper is stopped, its slot keeps WAL. Choose a limit that the disk can spare:
-- ALTER SYSTEM SET max_slot_wal_keep_size = '50GB'; SELECT pg_reload_conf();
)";

std::string literal(std::string_view text) { return in_quotes(text, '\''); }

std::string password_clause(const Login& login) {
  if (login.password.empty()) return "";
  // libpq wants a handle for its error messages. This one fails before it tries to connect.
  const Handle<PGconn, PQfinish> unconnected(PQconnectStart("="));
  const Handle<char, PQfreemem> verifier(PQencryptPasswordConn(
      unconnected.get(), login.password.c_str(), login.user.c_str(), "scram-sha-256"));
  ensure(verifier != nullptr, "libpq can make a SCRAM verifier");
  return " PASSWORD " + literal(verifier.get());
}

}  // namespace

Login login_of(const DbConfig& config) {
  Options given;
  for (const auto& [keyword, value] : parameters_of(config)) {
    if (!value.empty()) given[keyword] = value;
  }
  return {given["user"], given["password"], given["dbname"]};
}

std::string setup_sql(const Login& login, const Names& patterns) {
  const std::string user = in_quotes(login.user, '"');
  return fmt::format(
      script, fmt::arg("database", in_quotes(login.database, '"')),
      fmt::arg("database_text", literal(login.database)), fmt::arg("user", user),
      fmt::arg("user_text", literal(login.user)),
      fmt::arg("create_role", literal("CREATE ROLE " + user + " LOGIN" + password_clause(login))),
      fmt::arg("included", sql_matches(literal, "n.nspname || '.' || c.relname", patterns)));
}

}  // namespace pgsluice
