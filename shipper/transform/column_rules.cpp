#include "transform/column_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace pgsluice {

namespace {

// A dropped table may have been a partition of any, so the masks of all apply to it.
constexpr const char* ancestors_sql = R"(
  SELECT nspname || '.' || relname, still.there
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace,
       (SELECT EXISTS (SELECT FROM pg_class WHERE oid = $1::oid)) still(there)
  WHERE relkind = 'p'
    AND (NOT still.there OR c.oid IN (SELECT relid FROM pg_partition_ancestors($1::oid))))";

constexpr const char* partial_identity_sql = R"(
  SELECT oid::regclass FROM pg_class
  WHERE oid IN (SELECT $1::oid UNION SELECT relid FROM pg_partition_tree($1::oid))
    AND relkind = 'r' AND relreplident <> 'f' LIMIT 1)";

// The primary key, or else the first unique index with no expression, in the order of its driver.
constexpr const char* debezium_key_sql = R"(
  SELECT attname
  FROM (SELECT i.* FROM pg_index i JOIN pg_class c ON c.oid = indexrelid
        WHERE indrelid = $1::oid AND indisunique AND indisvalid AND indexprs IS NULL
        ORDER BY indisprimary DESC, indisclustered DESC, relname LIMIT 1) i,
       unnest(indkey::int2[]) WITH ORDINALITY AS k (attnum, n) JOIN pg_attribute a USING (attnum)
  WHERE attrelid = indrelid AND (n <= indnkeyatts OR NOT indisprimary) ORDER BY n)";

bool has(const std::vector<size_t>& key, size_t column) {
  return std::find(key.begin(), key.end(), column) != key.end();
}

bool matches(const Regex& pattern, const Names& tables, const Column& column) {
  return std::any_of(tables.begin(), tables.end(), [&](const std::string& table) {
    return pattern.matches(table + '.' + column.name);
  });
}

}  // namespace

ColumnRules::ColumnRules(const Config& config, Query query)
    : key_("columns.key", config.columns.key),
      masks_(Mask::all_of(config.columns)),
      keys_as_debezium_(config.output.values == Values::debezium && query),
      has_rules_(!key_.empty() || !masks_.empty() || keys_as_debezium_),
      query_(std::move(query)) {}

const Change& ColumnRules::rewrite(const Change& change) {
  if (change.op == Op::message || change.table->columns.empty()) return change;
  const Plan& plan = change.table->derived<Plan>([&] { return plan_for(*change.table); });
  change_ = change;
  change_.table = &plan.table;
  change_.before = mask(change.before, *change.table, plan, before_);
  change_.after = mask(change.after, *change.table, plan, after_);
  return change_;
}

ColumnRules::Plan ColumnRules::plan_for(const Table& table) {
  Names names{table.name.qualified()};
  Names possible_names = names;
  if (!table.partition.empty()) possible_names.push_back(table.partition);
  for (const TextRow& row :
       query_ ? query_(ancestors_sql, {std::to_string(table.oid)}) : std::vector<TextRow>()) {
    possible_names.push_back(row.at(0));
    if (row.at(1) == "t") names.push_back(row.at(0));
  }

  Plan plan{table.variant(), {}};
  if (!replace_key(plan.table, names) && keys_as_debezium_) take_debezium_key(plan.table);
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    const auto found = std::find_if(masks_.begin(), masks_.end(), [&](const Mask& each) {
      return matches(each.pattern(), possible_names, column);
    });
    if (found == masks_.end()) continue;
    const bool in_key = has(table.key, i) || has(plan.table.key, i);
    if (in_key && !found->keeps_values_apart()) {
      throw Error(
          ErrorKind::configuration,
          fmt::format("{} matches {}, which is part of the key", found->setting(), column.name),
          "Different rows would then share a key. Use columns.hash for it.");
    }
    plan.table.columns[i] = found->masked(column);
    plan.masked.push_back({i, &*found, in_key});
  }
  return plan;
}

bool ColumnRules::replace_key(Table& table, const Names& names) const {
  std::vector<size_t> key;
  for (const Regex& pattern : key_.each()) {
    for (size_t i = 0; i < table.columns.size(); ++i) {
      if (!has(key, i) && matches(pattern, names, table.columns[i])) key.push_back(i);
    }
  }
  if (key.empty() || key == table.key) return !key.empty();

  if (const auto partition = logs_too_little(table, key)) {
    const size_t outside = *std::ranges::find_if(key, [&](size_t i) { return !has(table.key, i); });
    throw Error(ErrorKind::configuration,
                fmt::format("columns.key matches {}, which deletes would lack",
                            table.columns[outside].name),
                fmt::format("Run ALTER TABLE {} REPLICA IDENTITY FULL; or choose columns of the "
                            "replica identity.",
                            *partition));
  }
  table.own_key = std::exchange(table.key, std::move(key));
  return true;
}

// Unless deletes would lack it, and carry the table's own.
void ColumnRules::take_debezium_key(Table& table) const {
  std::vector<size_t> key;
  for (const TextRow& row : query_(debezium_key_sql, {std::to_string(table.oid)})) {
    const auto column = std::ranges::find(table.columns, row.at(0), &Column::name);
    if (column == table.columns.end()) return;
    key.push_back(static_cast<size_t>(column - table.columns.begin()));
  }
  if (key.empty() || key == table.key || (!table.key.empty() && logs_too_little(table, key)))
    return;
  table.own_key = std::exchange(table.key, std::move(key));
}

// The table or partition whose deletes would lack part of that key, if there is one.
std::optional<std::string> ColumnRules::logs_too_little(const Table& table,
                                                        const std::vector<size_t>& key) const {
  if (!query_ || std::ranges::all_of(key, [&](size_t i) { return has(table.key, i); }))
    return std::nullopt;
  const auto rows = query_(partial_identity_sql, {std::to_string(table.oid)});
  return rows.empty() ? std::nullopt : std::optional(rows[0].at(0));
}

const Row* ColumnRules::mask(const Row* row, const Table& table, const Plan& plan,
                             MaskedRow& into) {
  if (row == nullptr || plan.masked.empty()) return row;
  into.values.assign(row->values.begin(), row->values.end());
  into.slices.clear();
  into.bytes.clear();
  for (const Masked& each : plan.masked) {
    Value& value = into.values[each.column];
    into.slices.push_back(into.bytes.slice([&] {
      value.state = each.mask->append(into.bytes, table.columns[each.column], value, each.in_key);
    }));
  }
  for (size_t i = 0; i < plan.masked.size(); ++i) {
    into.values[plan.masked[i].column].bytes = into.bytes.view(into.slices[i]);
  }
  into.row = *row;
  into.row.values = into.values;
  return &into.row;
}

}  // namespace pgsluice
