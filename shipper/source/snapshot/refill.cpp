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

// Empty if the key's columns are no longer there.
std::string condition_of(const Connection& connection, const Shape& today, const Change& change) {
  std::vector<std::string> tests;
  for (const size_t index : change.table->key) {
    const Column& column = change.table->columns[index];
    const auto found = same_column(today, column);
    if (!found) return {};
    const auto& key = today.table->key;
    const auto rank = static_cast<size_t>(std::find(key.begin(), key.end(), *found) - key.begin());
    const Shape::KeyOrder order =
        rank < key.size() ? today.key_order[rank] : Shape::KeyOrder{"", "pg_catalog"};
    tests.push_back(fmt::format("{0}::{1}{2} OPERATOR({3}.=) {4}{5}::{1}",
                                connection.identifier(column.name), today.columns[*found].base_type,
                                order.collate, order.operator_schema,
                                connection.literal(input_text(column, change.after->values[index])),
                                column.type == Type::money ? "::numeric" : ""));
  }
  return fmt::to_string(fmt::join(tests, " AND "));
}

void read_from(Connection& connection, const TableFilter& filter, const CapturedTable& part,
               const std::string& from, std::span<const Change* const> changes, Refills& refills) {
  const Shape today = describe(connection, filter, part);
  const Table& table = *changes.front()->table;
  std::vector<std::string> selects;
  for (size_t i = 0; i < changes.size(); ++i) {
    const std::string condition = condition_of(connection, today, *changes[i]);
    for (size_t column = 0; column < table.columns.size() && !condition.empty(); ++column) {
      const auto found = same_column(today, table.columns[column]);
      if (changes[i]->after->values[column].state != Value::State::unchanged || !found) continue;
      const std::string value = sql_value(connection, today, *found);
      // Each branch must have one type, and bytea is the only binary one that is stored out of
      // line.
      selects.push_back(
          fmt::format("SELECT {}, {}, {} FROM {} WHERE {}", i, column,
                      table.columns[column].type == Type::bytea ? value + "::bytea"
                                                                : "textsend(concat(" + value + "))",
                      from, fmt::format("{} AND num_nulls({}) = 0", condition, value)));
    }
  }
  if (selects.empty()) return;
  for (Connection::Row& row :
       connection.query_binary(fmt::to_string(fmt::join(selects, " UNION ALL ")))) {
    refills.values.at(read_big_endian<uint32_t>(row.at(0)))
        .at(read_big_endian<uint32_t>(row.at(1))) = std::move(row.at(2));
  }
}

}  // namespace

Refills read_unchanged_values(Connection& connection, const TableFilter& filter,
                              std::span<const Change* const> changes) {
  const Table& table = *changes.front()->table;
  Refills refills;
  refills.values.assign(changes.size(),
                        std::vector<std::optional<std::string>>(table.columns.size()));
  // Each later statement sees at least this much.
  refills.visibility = read_visibility(connection, refills.wal_end);
  const auto parts = captured_tables(connection, filter, table.oid);
  const auto part = std::find_if(parts.begin(), parts.end(), [&](const CapturedTable& each) {
    return each.named_oid == table.oid &&
           (table.partition.empty() || table.partition == each.own_name.qualified());
  });
  if (part == parts.end()) return refills;
  // With pgoutput, a change does not say which partition it is in.
  const bool any_partition = table.partition.empty() && part->oid != table.oid;
  read_from(connection, filter, *part,
            any_partition ? sql_name(connection, part->name)
                          : "ONLY " + sql_name(connection, part->own_name),
            changes, refills);
  read_visibility(connection, refills.wal_end);
  return refills;
}

}  // namespace pgsluice
