#include "source/inspect/rights_check.h"

#include <fmt/format.h>

#include <set>

namespace pgsluice {
namespace {

// Rows of what is wrong, its subject and the fix.
constexpr std::string_view unreadable_query = R"(
WITH c AS (SELECT oid, relnamespace FROM pg_class JOIN unnest($1::oid[]) AS wanted (oid) USING (oid))
SELECT format('the role may not use the schema %s', nsp),
  format('GRANT USAGE ON SCHEMA %s TO %I;', nsp, current_user)
FROM (SELECT DISTINCT relnamespace::regnamespace AS nsp FROM c) schemas
WHERE NOT has_schema_privilege(nsp, 'USAGE')
UNION ALL
SELECT format('the role may not read the table %s', oid::regclass),
  format('GRANT SELECT ON %s TO %I;', oid::regclass, current_user)
FROM c WHERE CASE WHEN NOT has_table_privilege(oid, 'SELECT') THEN EXISTS (
  SELECT FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
    AND NOT has_column_privilege(attrelid, attnum, 'SELECT') AND NOT EXISTS (
      SELECT FROM (SELECT c.oid AS relid UNION SELECT relid::oid FROM pg_partition_ancestors(c.oid)) up
      JOIN pg_class owner ON owner.oid = relid JOIN pg_namespace n ON n.oid = owner.relnamespace
      WHERE {})) END
UNION ALL
SELECT format('row-level security hides rows of the table %s from the role', oid::regclass),
  format('ALTER ROLE %I BYPASSRLS;', current_user)
FROM c WHERE row_security_active(oid))";

constexpr const char* unpublishable_query = R"(
SELECT count(*), min(oid::regclass::text), has_database_privilege(current_database(), 'CREATE')
FROM pg_class JOIN unnest($1::oid[]) AS wanted (oid) USING (oid) WHERE NOT pg_has_role(relowner, 'USAGE'))";

std::string array_of(const std::set<uint32_t>& oids) {
  return fmt::format("{{{}}}", fmt::join(oids, ","));
}

}  // namespace

void check_right_to_read(Connection& sql, const TableFilter& filter,
                         const std::vector<CapturedTable>& tables, Findings& findings) {
  std::set<uint32_t> oids;
  for (const CapturedTable& table : tables) oids.insert({table.oid, table.named_oid});
  const auto lacking = sql.query(
      fmt::format(unreadable_query, sql_matches(sql, "concat_ws('.', nspname, relname, attname)",
                                                filter.exclude_columns)),
      {array_of(oids)});
  for (const Connection::Row& row : lacking) findings.problem(row.at(0), "Run " + row.at(1));
  if (lacking.empty()) Findings::ok("the role may read them");
}

void check_right_to_publish(Connection& sql, const Publication::Plan& plan, Findings& findings) {
  if (plan.sql.empty()) return Findings::ok("the publication exists");
  std::set<uint32_t> oids;
  for (const CapturedTable& table : plan.additions) oids.insert(table.named_oid);
  const Connection::Row row = sql.query(unpublishable_query, {array_of(oids)}).at(0);
  const bool owns_all = row.at(0) == "0";
  if (owns_all && (!plan.is_new || row.at(2) == "t"))
    return Findings::ok("the role may publish them, and the next start will");
  findings.problem(
      owns_all ? "the role lacks CREATE in the database, so it cannot make the publication"
               : fmt::format("the role cannot publish {} table(s) that it does not own, such as {}",
                             row.at(0), row.at(1)),
      // Publishing a table with no replica identity would break the application.
      plan.problems.empty()
          ? fmt::format("Have a DBA run {};", plan.sql)
          : "Fix the tables above and check again, for the SQL that a DBA must run.");
}

}  // namespace pgsluice
