#include "source/pgoutput/relation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/hints.h"
#include "model/values.h"

namespace pgsluice {
namespace {

// Whether a name is included, and whether every partition logs whole rows. pg_partition_tree would
// wait for locks.
constexpr std::string_view naming_query = R"(
SELECT {} AND NOT {}, ARRAY[$1::text], (SELECT bool_and(relreplident = 'f') FROM pg_class
  WHERE oid = ANY ({}) AND relispartition AND relkind = 'r' AND oid <> $2::oid))";

bool is_plain_text(const Shape::Facts& column) {
  return column.base_type == "text" || column.base_type == "character varying" ||
         column.base_type == "bpchar";
}

// Equal integers hash alike at any width.
uint64_t hash_integer(int64_t number) {
  const auto high = static_cast<uint32_t>(number >> 32);
  return pg_hash_uint32(static_cast<uint32_t>(number) ^ (number < 0 ? ~high : high),
                        partition_hash_seed);
}

uint64_t hash_real(std::string_view bytes) {
  double number = bytes.size() == sizeof(float) ? read_big_endian<float>(bytes)
                                                : read_big_endian<double>(bytes);
  if (number == 0) return partition_hash_seed;
  if (std::isnan(number)) number = NAN;
  return pg_hash_bytes({reinterpret_cast<const char*>(&number), sizeof number},
                       partition_hash_seed);
}

uint64_t hash_value(Type type, const Shape::Facts& column, std::string_view bytes) {
  switch (type) {
    case Type::boolean:
      return hash_integer(read_big_endian<uint8_t>(bytes));
    case Type::integer:
    case Type::oid:
    case Type::date:
    case Type::timestamp:
    case Type::timestamptz:
      return hash_integer(integer_of(type, bytes));
    case Type::real:
      return hash_real(bytes);
    default:
      if (column.base_type == "bpchar") bytes = bytes.substr(0, bytes.find_last_not_of(' ') + 1);
      return pg_hash_bytes(bytes, partition_hash_seed);
  }
}

}  // namespace

void limit_partition_key(Shape& shape, const Connection& connection) {
  const std::string_view encoding = PQparameterStatus(connection.get(), "server_encoding");
  for (const Shape::HashPart& part : shape.partition_key) {
    std::string what = "an expression";
    if (part.column) {
      const Column& column = shape.table->columns[*part.column];
      const bool text = is_plain_text(shape.columns[*part.column]) && part.hashed_by_bytes &&
                        (encoding == "UTF8" || encoding == "SQL_ASCII");
      if (text || (is_binary(column.type) && column.type != Type::money)) continue;
      what = fmt::format("the column {} of type {}{}", column.name, column.type_name,
                         part.hashed_by_bytes ? "" : " under a nondeterministic collation");
    }
    shape.table->hint_problem =
        "with pgoutput, the shipper cannot compute a partition hash of " + what;
    return shape.partition_key.clear();
  }
}

Relation describe_relation(Connection& connection, const TableFilter& filter,
                           const RelationMessage& message) {
  std::vector<CapturedTable> parts = captured_tables(connection, filter, message.oid);
  std::erase_if(parts, [&](const CapturedTable& part) { return part.named_oid != message.oid; });
  // Filters go by the name that the table had then.
  const Connection::Row named =
      connection
          .query_keeping_plan(
              fmt::format(naming_query, sql_matches(connection, "$1", filter.include),
                          sql_matches(connection, "$1", filter.exclude), sql_table_tree("$2")),
              {message.name.qualified(), std::to_string(message.oid)})
          .at(0);
  CapturedTable captured = parts.empty() ? CapturedTable() : parts.front();
  if (captured.name != message.name) captured.lineage = named.at(1);
  if (parts.empty()) captured.oid = message.oid;
  captured.named_oid = message.oid;
  captured.name = message.name;

  Relation relation;
  relation.included = named.at(0) == "t" && !captured.excluded &&
                      message.name.qualified() != "pgsluice.stored_options";
  if (!relation.included) return relation;

  // What is logged for a partitioned table depends on its partitions, not on what it says itself.
  const bool partitioned = !named.at(2).empty();
  const bool full = partitioned ? named.at(2) == "t" : message.replica_identity == 'f';
  std::vector<PastColumn> columns = message.columns;
  for (PastColumn& column : columns) column.in_identity &= !partitioned && !full;
  relation.shape = describe(connection, filter, captured, &columns);
  Table& table = *relation.shape.table;
  table.partition.clear();
  limit_partition_key(relation.shape, connection);
  for (const Shape::Facts& column : relation.shape.columns) {
    relation.logged.push_back(full || columns[column.position].in_identity);
  }
  return relation;
}

void add_hints(Row& row, const Shape& shape, std::span<const std::string_view> texts,
               Buffer& scratch) {
  const auto known = [&](size_t column) { return row.values[column].known(); };
  if (!shape.hashed.empty() && std::all_of(shape.hashed.begin(), shape.hashed.end(), known)) {
    TextHash hash(scratch);
    for (const size_t column : shape.hashed) hash.add(texts[column]);
    row.hash = hash.result();
  }
  if (shape.partition_key.empty()) return;
  uint64_t hash = 0;
  for (const Shape::HashPart& part : shape.partition_key) {
    const size_t column = part.column.value_or(0);
    if (!known(column)) return;
    if (row.values[column].state == Value::State::null) continue;
    hash =
        combine_partition_hash(hash, hash_value(shape.table->columns[column].type,
                                                shape.columns[column], row.values[column].bytes));
  }
  row.partition_hash = hash;
}

}  // namespace pgsluice
