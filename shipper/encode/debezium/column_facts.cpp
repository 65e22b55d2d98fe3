#include "encode/debezium/column_facts.h"

#include <fmt/format.h>

#include <map>

#include "base/bytes.h"
#include "encode/debezium/oids.h"

namespace pgsluice {
namespace {

// Debezium reads no default of a domain's column. Given the table, pg_get_expr() would lock it.
constexpr const char* columns_query = R"(
SELECT attname, typnotnull, CASE WHEN attgenerated = '' AND typtype <> 'd' THEN pg_get_expr(adbin, 0) END
FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped)";

// Only an extension's type is known by its name: a composite may be called vector too.
constexpr const char* types_query = R"(
SELECT t.oid, CASE typtype WHEN 'b' THEN typname END, typtype = 'e', e.oid IS NOT NULL, enumlabel
FROM pg_type t LEFT JOIN pg_enum e ON enumtypid = t.oid
WHERE t.oid = ANY ($1::oid[]) ORDER BY enumsortorder)";

uint32_t scalar_oid(const Column& column) {
  return column.type == Type::array ? column.element_oid : column.type_oid;
}

std::map<uint32_t, UserType> read_user_types(const Table& table, const Query& query) {
  std::vector<uint32_t> oids;
  for (const Column& column : table.columns) {
    if (scalar_oid(column) >= oid::first_of_users) oids.push_back(scalar_oid(column));
  }
  std::map<uint32_t, UserType> types;
  if (oids.empty()) return types;
  for (const TextRow& row : query(types_query, {fmt::format("{{{}}}", fmt::join(oids, ","))})) {
    UserType& type = types[number_in<uint32_t>(row.at(0))];
    type.name = row.at(1);
    type.is_enum = row.at(2) == "t";
    if (row.at(3) == "t") type.labels.push_back(row.at(4));
  }
  return types;
}

}  // namespace

std::vector<ColumnFacts> read_column_facts(const Table& table, const Query& query) {
  std::map<uint32_t, UserType> types;
  std::map<std::string, TextRow> today;
  if (query) {
    types = read_user_types(table, query);
    for (const TextRow& row : query(columns_query, {std::to_string(table.oid)}))
      today[row.at(0)] = row;
  }
  std::vector<ColumnFacts> all;
  for (const Column& column : table.columns) {
    ColumnFacts& facts = all.emplace_back(ColumnFacts{column.not_null});
    const auto row = today.find(column.name);
    if (row != today.end()) facts.not_null |= row->second.at(1) == "t";
    if (column.masked) continue;
    if (row != today.end()) facts.default_expression = row->second.at(2);
    if (const auto type = types.find(scalar_oid(column)); type != types.end())
      facts.user_type = type->second;
  }
  return all;
}

}  // namespace pgsluice
