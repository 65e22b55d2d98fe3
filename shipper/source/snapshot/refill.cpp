#include "source/snapshot/refill.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/bytes.h"
#include "model/values.h"
#include "source/postgres/catalog.h"

namespace pgsluice {
namespace {

// A value from the stream as text that the server reads back as the same value.
std::string input_text(const Column& column, const Value& value) {
  Buffer text;
  switch (column.type) {
    case Type::boolean:
      return value.bytes == "\1" ? "t" : "f";
    case Type::integer:
    case Type::oid:
      return std::to_string(integer_of(column.type, value.bytes));
    case Type::real:
      return value.bytes.size() == sizeof(float)
                 ? fmt::to_string(read_big_endian<float>(value.bytes))
                 : fmt::to_string(read_big_endian<double>(value.bytes));
    case Type::bytea:
      return fmt::format("\\x{:02x}",
                         fmt::join(std::span(reinterpret_cast<const uint8_t*>(value.bytes.data()),
                                             value.bytes.size()),
                                   ""));
    case Type::money:
    case Type::date:
    case Type::timestamp:
    case Type::timestamptz:
    case Type::uuid:
      append_readable(text, column.type, column, value.bytes);
      break;
    default:
      return std::string(value.bytes);
  }
  // The server has no year 0, and no sign on a year.
  std::string_view iso = text.view();
  if (column.type == Type::money || column.type == Type::uuid || iso.ends_with("infinity"))
    return std::string(iso);
  if (iso.starts_with('+')) iso.remove_prefix(1);
  const size_t month = iso.find('-', 1);
  const int64_t year = parse_number<int64_t>(iso.substr(0, month)).value_or(1);
  return fmt::format("{:04}{}{}", year > 0 ? year : 1 - year, iso.substr(month),
                     year > 0 ? "" : " BC");
}

// Today's column with the same name and type.
std::optional<size_t> same_column(const Shape& today, const Column& column) {
  const auto found = find_by_name(*today.table, column.name);
  return found && today.table->columns[*found].type_name == column.type_name ? found : std::nullopt;
}

// Compares the key with the array k.key. Empty if its columns are no longer there.
std::vector<std::string> key_tests(const Connection& connection, const Shape& today,
                                   const Table& table) {
  std::vector<std::string> tests;
  for (const size_t index : table.key) {
    const Column& column = table.columns[index];
    const auto found = same_column(today, column);
    if (!found) return {};
    const auto& key = today.table->key;
    const auto rank = static_cast<size_t>(std::find(key.begin(), key.end(), *found) - key.begin());
    const Shape::KeyOrder order =
        rank < key.size() ? today.key_order[rank] : Shape::KeyOrder{"", "pg_catalog"};
    tests.push_back(fmt::format("{0}::{1}{2} OPERATOR({3}.=) k.key[{4}]{5}::{1}",
                                connection.identifier(column.name), today.columns[*found].base_type,
                                order.collate, order.operator_schema, tests.size() + 1,
                                column.type == Type::money ? "::numeric" : ""));
  }
  return tests;
}

// A row of VALUES for each change: its number, and its key as text.
std::vector<std::string> keys_of(const Connection& connection,
                                 std::span<const Change* const> changes) {
  std::vector<std::string> rows;
  for (const Change* change : changes) {
    std::vector<std::string> key;
    key.reserve(change->table->key.size());
    for (const size_t column : change->table->key) {
      key.push_back(connection.literal(
          input_text(change->table->columns[column], change->after->values[column])));
    }
    rows.push_back(fmt::format("({}, ARRAY[{}])", rows.size(), fmt::join(key, ", ")));
  }
  return rows;
}

void read_from(Connection& connection, const Shape& today, const std::string& from,
               std::span<const Change* const> changes, Refills& refills) {
  const Table& table = *changes.front()->table;
  std::vector<size_t> columns;
  std::vector<std::string> fields;
  for (size_t column = 0; column < table.columns.size(); ++column) {
    std::vector<size_t> lacking;
    for (size_t i = 0; i < changes.size(); ++i) {
      if (changes[i]->after->values[column].state == Value::State::unchanged) lacking.push_back(i);
    }
    const auto found = same_column(today, table.columns[column]);
    if (lacking.empty() || !found) continue;
    columns.push_back(column);
    // Whether there is a value, since NULL and an empty one would look alike, and the value.
    fields.push_back(
        fmt::format("k.n IN ({0}) AND num_nulls({1}) = 0, CASE WHEN k.n IN ({0}) THEN {2} END",
                    fmt::join(lacking, ", "), connection.identifier(table.columns[column].name),
                    sql_value(connection, today, *found)));
  }
  const std::vector<std::string> tests = key_tests(connection, today, table);
  if (columns.empty() || tests.empty()) return;
  // OFFSET makes it a lookup for each key. As a join, it could scan every partition.
  for (Connection::Row& row : connection.query_binary(
           fmt::format("SELECT k.n, found.* FROM (VALUES {}) k (n, key), "
                       "LATERAL (SELECT {} FROM {} t WHERE {} OFFSET 0) found",
                       fmt::join(keys_of(connection, changes), ", "), fmt::join(fields, ", "), from,
                       fmt::join(tests, " AND ")))) {
    auto& values = refills.values.at(read_big_endian<uint32_t>(row.at(0)));
    for (size_t i = 0; i < columns.size(); ++i) {
      if (row.at(2 * i + 1) == "\1") values[columns[i]] = std::move(row.at(2 * i + 2));
    }
  }
}

}  // namespace

Refills read_unchanged_values(Connection& connection, const TableFilter& filter,
                              std::span<const Change* const> changes) {
  const Table& table = *changes.front()->table;
  Refills refills;
  refills.values.assign(changes.size(), Refills::Values(table.columns.size()));
  // Each later statement sees at least this much.
  refills.visibility = read_visibility(connection, refills.wal_end);
  const auto parts = table.partition.empty()
                         ? captured_tables(connection, filter, table.oid)
                         : captured_tables_named(connection, filter, table.partition);
  const auto part = std::ranges::find(parts, table.oid, &CapturedTable::named_oid);
  if (part == parts.end()) return refills;
  // With pgoutput, a change does not say which partition it is in.
  const bool any_partition = table.partition.empty() && part->oid != table.oid;
  try {
    read_from(connection, describe(connection, filter, *part),
              any_partition ? sql_name(connection, part->name)
                            : "ONLY " + sql_name(connection, part->own_name),
              changes, refills);
  } catch (const ServerError& error) {
    // The table or a column went while the read waited for its lock, which the next attempt finds.
    if (error.sqlstate() != "42P01" && error.sqlstate() != "42703") throw;
    throw Error(ErrorKind::transient, error.what());
  }
  read_visibility(connection, refills.wal_end);
  return refills;
}

}  // namespace pgsluice
