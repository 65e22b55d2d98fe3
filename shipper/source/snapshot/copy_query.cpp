#include "source/snapshot/copy_query.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "model/hints.h"
#include "model/values.h"

namespace pgsluice {
namespace {

// The type, and those whose values it takes over in the same order.
std::vector<std::string_view> types_within(std::string_view type) {
  constexpr std::array<std::string_view, 4> numbers{"smallint", "integer", "bigint", "numeric"};
  if (const auto* found = std::find(numbers.begin(), numbers.end(), type); found != numbers.end())
    return {numbers.begin(), found + 1};
  if (type == "text" || type == "character varying") return {"text", "character varying"};
  return {type};
}

}  // namespace

CopyQuery::CopyQuery(Connection& connection, const TableFilter& filter,
                     const CapturedTable& captured)
    : connection_(connection),
      oid_(captured.oid),
      shape_(describe(connection, filter, captured)),
      from_("ONLY " + sql_name(connection, captured.own_name)) {
  const auto name_of = [&](size_t column) {
    return connection.identifier(table().columns[column].name);
  };
  for (size_t column = 0; column < table().columns.size(); ++column) {
    fields_.push_back(sql_value(connection, shape_, column));
  }
  for (size_t i = 0; i < table().key.size(); ++i) {
    const size_t column = table().key[i];
    const Type type = table().columns[column].type;
    const bool gives_its_text = type == Type::integer || !is_binary(type);
    cursor_fields_.push_back(gives_its_text ? column : fields_.size());
    if (!gives_its_text) fields_.push_back(sql_output_text(name_of(column)));
    key_.push_back(fmt::format("({}::{}{})", name_of(column), shape_.columns[column].base_type,
                               shape_.key_order[i].collate));
  }
  order_ = fmt::to_string(fmt::join(key_, ", "));
  first_hint_field_ = fields_.size();
  for (const size_t column : shape_.hashed) fields_.push_back(sql_output_text(name_of(column)));
  if (!shape_.partition_key.empty()) add_partition_hashes(connection);
}

void CopyQuery::add_partition_hashes(Connection& connection) {
  std::vector<std::string> aliases;
  for (const Shape::HashPart& part : shape_.partition_key) {
    if (!part.column) aliases.push_back(fmt::format("e{}", aliases.size()));
  }
  std::vector<std::string> hashes;
  std::vector<std::string> probes{"true"};
  size_t expressions = 0;
  for (const Shape::HashPart& part : shape_.partition_key) {
    const std::string value =
        part.column
            ? connection.identifier(table().columns[*part.column].name)
            : fmt::format("(SELECT {} FROM (SELECT {}) AS key ({}))", aliases[expressions++],
                          shape_.hash_expressions, fmt::join(aliases, ", "));
    // The hash of a row with one member is that member's, whatever its type.
    hashes.push_back(
        fmt::format("CASE WHEN num_nulls({0}) = 0 THEN hash_record_extended(ROW({0}{1}), {2}) END",
                    value, part.collate, partition_hash_seed));
    if (part.column)
      probes.push_back(fmt::format("hash_record_extended(ROW(NULL::{}), 0)",
                                   shape_.columns[*part.column].base_type));
  }
  connection.query("SAVEPOINT probe");
  try {
    connection.query(fmt::format("SELECT {}", fmt::join(probes, ", ")));
    fields_.insert(fields_.end(), hashes.begin(), hashes.end());
  } catch (const ServerError& error) {
    if (error.sqlstate() != "42883") throw;
    connection.query("ROLLBACK TO probe");
    shape_.partition_key.clear();
    shape_.table->hint_problem = "a type in the key has no hash function";
  }
}

std::string CopyQuery::order_term(size_t key_part, std::string_view type) const {
  const Shape::KeyOrder& order = shape_.key_order[key_part];
  return fmt::format("{} {}{};", order.column_id, type, order.collate);
}

bool CopyQuery::can_follow(const CopyCursor& cursor) const {
  std::string_view rest = cursor.order;
  for (size_t i = 0; i < key_.size(); ++i) {
    const auto types = types_within(shape_.columns[table().key[i]].base_type);
    const auto then = std::find_if(types.begin(), types.end(), [&](std::string_view type) {
      return rest.starts_with(order_term(i, type));
    });
    if (then == types.end()) return false;
    rest.remove_prefix(order_term(i, *then).size());
  }
  return rest.empty();
}

std::string CopyQuery::compare_key(const CopyCursor& cursor, std::string_view last_operator) const {
  std::vector<std::string> values;
  values.reserve(key_.size());
  for (size_t i = 0; i < key_.size(); ++i) {
    values.push_back(fmt::format("{}::{}", connection_.literal(cursor.key.at(i)),
                                 shape_.columns[table().key[i]].base_type));
  }
  const auto built_in = [](const Shape::KeyOrder& order) {
    return order.operator_schema == "pg_catalog";
  };
  if (std::all_of(shape_.key_order.begin(), shape_.key_order.end(), built_in)) {
    return fmt::format("({}) {} ({})", order_, last_operator, fmt::join(values, ", "));
  }
  // A row comparison cannot name a schema for each column's operator, and without its own a type
  // such as citext would compare as text but sort as itself.
  const auto compare = [&](size_t i, std::string_view name) {
    return fmt::format("{} OPERATOR({}.{}) {}", key_[i], shape_.key_order[i].operator_schema, name,
                       values[i]);
  };
  std::string condition = compare(key_.size() - 1, last_operator);
  for (size_t i = key_.size() - 1; i-- > 0;) {
    condition = fmt::format("({} AND ({} OR {}))", compare(i, ">="), compare(i, ">"), condition);
  }
  return condition;
}

std::string CopyQuery::select_chunk(const Copy& copy, size_t rows) const {
  std::vector<std::string> fields = fields_;
  if (copy.through) {
    const uint32_t through_oid = copy.through->partition_oid;
    fields.push_back(through_oid == oid_ ? compare_key(*copy.through, ">=")
                                         : fmt::to_string(through_oid < oid_));
  }
  return fmt::format("SELECT {} FROM {} WHERE {} AND (\n{}\n) ORDER BY {} LIMIT {}",
                     fmt::join(fields, ", "), from_,
                     copy.after.partition_oid == oid_ ? compare_key(copy.after, ">") : "true",
                     copy.where.empty() ? "true" : copy.where, order_, rows);
}

std::string CopyQuery::select_all() const {
  return fmt::format("SELECT {} FROM {}", fmt::join(fields_, ", "), from_);
}

Row CopyQuery::row_of(std::span<const Value> fields, Buffer& scratch) const {
  ensure(fields.size() >= fields_.size(), "a copied row has all its fields");
  Row row{fields.first(table().columns.size()), {}, {}};
  fields = fields.subspan(first_hint_field_);
  if (!shape_.hashed.empty()) {
    TextHash hash(scratch);
    for (const Value& text : fields.first(shape_.hashed.size())) hash.add(text.bytes);
    row.hash = hash.result();
  }
  if (!shape_.partition_key.empty()) {
    uint64_t hash = 0;
    for (const Value& part : fields.subspan(shape_.hashed.size(), shape_.partition_key.size())) {
      if (part.state != Value::State::null)
        hash = combine_partition_hash(hash, read_big_endian<uint64_t>(part.bytes));
    }
    row.partition_hash = hash;
  }
  return row;
}

CopyCursor CopyQuery::cursor_of(std::span<const Value> fields) const {
  CopyCursor cursor{oid_, {}, {}};
  for (size_t i = 0; i < key_.size(); ++i) {
    cursor.order += order_term(i, shape_.columns[table().key[i]].base_type);
    const std::string_view bytes = fields[cursor_fields_[i]].bytes;
    const bool is_integer = table().columns[table().key[i]].type == Type::integer;
    cursor.key.push_back(is_integer ? std::to_string(integer_of(Type::integer, bytes))
                                    : std::string(bytes));
  }
  return cursor;
}

}  // namespace pgsluice
