#include "source/postgres/captured.h"

#include <fmt/core.h>

namespace pgsluice {
namespace {

// Renaming or moving a table rewrites its row type, but not that type's dependency on it.
// ATTACH PARTITION rewrites the catalog's row for each column, but not for a system column.
// Unlogged and temporary tables never reach the stream, so they are not captured.
// Each subquery is tied to its table by equality alone, so that the server can answer it for
// thousands of tables with one scan. For one table, an OFFSET forbids that.
constexpr std::string_view listing = R"(
WITH lineage AS (
  SELECT leaf.oid AS leaf, up.depth, c.oid, n.nspname || '.' || c.relname AS name,
    EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indisprimary)
      OR c.relreplident = 'i' AND
    EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indisreplident) AS keyed,
    c.relfilenode IN (0, c.oid) AND EXISTS (
      SELECT FROM pg_type t JOIN pg_depend d ON d.classid = 'pg_type'::regclass AND d.objid = t.oid
      JOIN pg_namespace s ON s.oid = t.typnamespace
      WHERE t.oid = c.reltype AND d.deptype = 'i' AND t.xmin = d.xmin AND t.cmin = d.cmin
        AND age(s.xmin) >= age(t.xmin) {no_scan}) AS untouched,
    c.relispartition AND NOT EXISTS (
      SELECT FROM pg_attribute a JOIN pg_attribute s USING (attrelid) WHERE attrelid = c.oid
        AND a.attnum > 0 AND s.attnum = -1 AND a.xmin = s.xmin AND a.cmin = s.cmin {no_scan}) AS attached
  FROM pg_class leaf
  CROSS JOIN LATERAL (SELECT leaf.oid AS relid, 1 AS depth UNION ALL
                      SELECT relid::oid, depth FROM pg_partition_ancestors(leaf.oid)
                      WITH ORDINALITY AS a (relid, depth) WHERE leaf.relispartition AND depth > 1) up
  JOIN pg_class c ON c.oid = up.relid JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE leaf.relkind = 'r' AND leaf.relpersistence = 'p' AND leaf.oid >= 16384
    AND (n.nspname, c.relname) <> ('pgsluice', 'stored_options') AND {condition}
), chosen AS (
  SELECT leaf, array_agg(name) AS names, bool_or({excluded}) AS excluded,
    bool_and(untouched) AS untouched, bool_or(attached) AS attached,
    bool_or(keyed) FILTER (WHERE depth = 1) AS keyed,
    (max(ARRAY[depth, oid::int8]) FILTER (WHERE {included}))[2]::oid AS topmost
  FROM lineage GROUP BY leaf
)
SELECT c.oid, n.nspname, c.relname, named.oid, named_n.nspname, named.relname, names, excluded,
  keyed, {has_identity}, untouched, attached,
  CASE WHEN c.reltuples > 0 THEN c.reltuples::int8 ELSE pg_stat_get_live_tuples(c.oid) END
FROM chosen JOIN pg_class c ON c.oid = leaf JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_class named ON named.oid = {named} JOIN pg_namespace named_n ON named_n.oid = named.relnamespace
WHERE topmost IS NOT NULL ORDER BY c.oid)";

// Either name may contain dots, so each part after one is looked up in the index.
constexpr std::string_view is_named = R"(
  leaf.relname = ANY (ARRAY(SELECT substr($1::text, dot + 1)::name FROM generate_series(1, length($1)) dot
                            WHERE substr($1, dot, 1) = '.'))
  AND (SELECT nspname FROM pg_namespace WHERE oid = leaf.relnamespace) || '.' || leaf.relname = $1)";

// With arguments, `condition` is taken to select few tables.
std::vector<CapturedTable> tables_where(Connection& connection, const TableFilter& filter,
                                        std::string_view condition,
                                        const Connection::Row& arguments) {
  const std::string sql =
      fmt::format(listing, fmt::arg("condition", condition),
                  fmt::arg("no_scan", arguments.empty() ? "" : "OFFSET 0"),
                  fmt::arg("has_identity", sql_has_identity),
                  fmt::arg("included", sql_matches(connection, "name", filter.include)),
                  fmt::arg("excluded", sql_matches(connection, "name", filter.exclude)),
                  fmt::arg("named", filter.root_names ? "topmost" : "leaf"));
  std::vector<CapturedTable> tables;
  for (const Connection::Row& row : connection.query_keeping_plan(sql, arguments)) {
    tables.push_back({number_in<uint32_t>(row.at(0)),
                      {row.at(1), row.at(2)},
                      number_in<uint32_t>(row.at(3)),
                      {row.at(4), row.at(5)},
                      row.at(6),
                      row.at(7) == "t",
                      row.at(8) == "t",
                      row.at(9) == "t",
                      row.at(10) == "t",
                      row.at(11) == "t",
                      number_in<uint64_t>(row.at(12))});
  }
  return tables;
}

}  // namespace

std::vector<CapturedTable> captured_tables(Connection& connection, const TableFilter& filter,
                                           uint32_t under_oid) {
  if (under_oid == 0) return tables_where(connection, filter, "true", {});
  return tables_where(connection, filter, fmt::format("leaf.oid = ANY ({})", sql_table_tree("$1")),
                      {std::to_string(under_oid)});
}

std::vector<CapturedTable> captured_tables_named(Connection& connection, const TableFilter& filter,
                                                 const std::string& qualified_name) {
  return tables_where(connection, filter, is_named, {qualified_name});
}

std::string sql_table_tree(std::string_view oid) {
  return fmt::format(
      "ARRAY(WITH RECURSIVE tree (oid) AS (SELECT {}::oid UNION SELECT inhrelid FROM pg_inherits "
      "JOIN tree ON inhparent = tree.oid) TABLE tree)",
      oid);
}

std::string sql_name(const Connection& connection, const TableName& name) {
  return connection.identifier(name.schema) + '.' + connection.identifier(name.name);
}

}  // namespace pgsluice
