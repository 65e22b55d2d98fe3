#include "source/pgoutput/publication_members.h"

#include <fmt/format.h>

namespace pgsluice {
namespace {

constexpr int first_version_with_published_schemas = 150000;

// The server's own function for this locks each table, so one that is being rewritten would hold up
// the stream.
constexpr std::string_view members_query = R"(
WITH p AS (SELECT * FROM pg_publication WHERE pubname = $1),
tables AS (SELECT * FROM pg_class WHERE relkind IN ('r', 'p') AND oid >= 16384),
listed AS (
  SELECT c.oid, r.oid AS joined, to_jsonb(r) ->> 'prqual' IS NULL AND to_jsonb(r) ->> 'prattrs' IS NULL AS whole
  FROM p CROSS JOIN tables c LEFT JOIN pg_publication_rel r ON prpubid = p.oid AND prrelid = c.oid
  WHERE puballtables OR r.oid IS NOT NULL OR {in_published_schema})
SELECT c.oid, c.oid::regclass, coalesce(joined, 0), whole IS NOT FALSE
FROM p, tables c LEFT JOIN listed own ON own.oid = c.oid, LATERAL (
  SELECT bool_or(relid::oid IN (SELECT oid FROM listed)) IS TRUE
  FROM pg_partition_ancestors(c.oid) WHERE relid::oid <> c.oid) ancestor (is_listed)
WHERE CASE WHEN pubviaroot THEN own.oid IS NOT NULL AND ($2 OR NOT is_listed)
           ELSE relkind = 'r' AND (own.oid IS NOT NULL OR is_listed) END)";

}  // namespace

std::map<uint32_t, PublicationMember> members_of(Connection& connection,
                                                 const std::string& publication, bool all_listed) {
  std::map<uint32_t, PublicationMember> members;
  const std::string_view in_published_schema =
      PQserverVersion(connection.get()) >= first_version_with_published_schemas
          ? "relnamespace IN (SELECT pnnspid FROM pg_publication_namespace WHERE pnpubid = p.oid)"
          : "false";
  for (const Connection::Row& row : connection.query(
           fmt::format(members_query, fmt::arg("in_published_schema", in_published_schema)),
           {publication, fmt::to_string(all_listed)})) {
    members[number_in<uint32_t>(row.at(0))] = {row.at(1), number_in<uint32_t>(row.at(2)),
                                               row.at(3) == "t"};
  }
  return members;
}

}  // namespace pgsluice
