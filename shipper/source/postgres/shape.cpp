#include "source/postgres/shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/json_text.h"

namespace pgsluice {
namespace {

using Row = Connection::Row;

// One text serves every table, so that it is planned once. OFFSET keeps each type's lookup to the
// index, where the planner would read all of pg_type.
constexpr std::string_view columns_query = R"(
WITH RECURSIVE a AS ({columns}),
typed (attnum, is_element, oid, typmod) AS (
  SELECT attnum, false, atttypid, atttypmod FROM a UNION ALL
  SELECT attnum, is_element OR typbasetype = 0, CASE typbasetype WHEN 0 THEN typelem ELSE typbasetype END,
    CASE typbasetype WHEN 0 THEN typmod ELSE typtypmod END
  FROM typed, LATERAL (SELECT * FROM pg_type WHERE oid = typed.oid OFFSET 0) t
  WHERE typbasetype <> 0 OR NOT is_element AND typsubscript = 'array_subscript_handler'::regproc
), base AS (
  SELECT * FROM typed, LATERAL (SELECT typdelim FROM pg_type WHERE oid = typed.oid AND typbasetype = 0 OFFSET 0) t)
SELECT attname, format_type(atttypid, atttypmod), attnotnull, coalesce(b.oid, 0), format_type(b.oid, -1),
  e.oid, e.typdelim, attgenerated <> '', coalesce(collisdeterministic, true),
  attgenerated = 'v' OR EXISTS (SELECT FROM unnest($1::text[]) owner WHERE {excluded}),
  (SELECT min(CASE {hash_ranks} WHEN true THEN NULL::int END) FROM unnest($1::text[]) owner),
  scale(1::money::numeric), coalesce(b.typmod, -1)
FROM a LEFT JOIN base b ON b.attnum = a.attnum AND NOT b.is_element
LEFT JOIN base e ON e.attnum = a.attnum AND e.is_element
LEFT JOIN pg_collation c ON c.oid = attcollation ORDER BY a.attnum)";

// The key: the table's replica identity index, else that of the table it is sent as, else the
// primary key of that table, else its own.
constexpr const char* key_query = R"(
SELECT attname, coalesce(' COLLATE ' || nullif(collation_oid, 0)::regcollation, ''), opcnamespace::regnamespace,
  attrelid || '.' || attnum
FROM (SELECT i.* FROM pg_index i JOIN pg_class c ON c.oid = indrelid,
        LATERAL (SELECT indisreplident AND relreplident = 'i') AS x (chosen)
      WHERE indrelid IN ($1, $2) AND indisvalid AND (indisprimary OR chosen)
      ORDER BY chosen DESC, chosen = (indrelid = $1) DESC LIMIT 1) i,
  unnest(indkey::int2[], indcollation::oid[], indclass::oid[]) WITH ORDINALITY AS k (attnum, collation_oid, class, n)
JOIN pg_opclass o ON o.oid = class JOIN pg_attribute a USING (attnum)
WHERE attrelid = indrelid ORDER BY n)";

constexpr const char* logged_query = R"(
SELECT attname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
WHERE c.oid = $1 AND (relreplident = 'f' OR EXISTS (
  SELECT FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indimmediate
    AND attnum = ANY ((indkey::int2[])[:indnkeyatts - 1])
    AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END)))";

// Of the topmost ancestor that is partitioned by hash. A function that is not built in would run
// a table owner's code with the shipper's rights.
constexpr const char* partition_key_query = R"(
SELECT attname, coalesce(' COLLATE ' || c.oid::regcollation, ''), coalesce(collisdeterministic, true),
  pg_get_expr(partexprs, partrelid),
  opcdefault AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = partrelid
    AND objsubid = 0 AND refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass, 'pg_type'::regclass))
FROM (SELECT p.* FROM pg_partition_ancestors($1::oid) WITH ORDINALITY AS up (relid, depth)
      JOIN pg_partitioned_table p ON partrelid = relid AND partstrat = 'h' ORDER BY depth DESC LIMIT 1) p
CROSS JOIN unnest(partattrs::int2[], partcollation::oid[], partclass::oid[]) WITH ORDINALITY AS k (attnum, collation_oid, class, n)
JOIN pg_opclass o ON o.oid = class LEFT JOIN pg_collation c ON c.oid = collation_oid
LEFT JOIN pg_attribute a ON attrelid = partrelid AND a.attnum = k.attnum ORDER BY n)";

constexpr std::string_view present_columns = R"(
SELECT attnum, attname::text, atttypid, atttypmod, attnotnull, attgenerated, attcollation
FROM pg_attribute WHERE attrelid = $2 AND attnum > 0 AND NOT attisdropped)";

constexpr std::string_view past_columns = R"(
SELECT p.*, coalesce(attnotnull, false) AS attnotnull, ''::text AS attgenerated, attcollation
FROM (SELECT n::int, c->>0, (c->>1)::oid, (c->>2)::int
      FROM json_array_elements($3) WITH ORDINALITY AS j (c, n)) p (attnum, attname, atttypid, atttypmod)
LEFT JOIN ({}) t USING (attname))";

std::string json_of(const std::vector<PastColumn>& columns) {
  std::vector<std::string> rows;
  rows.reserve(columns.size());
  for (const PastColumn& column : columns) {
    rows.push_back(
        fmt::format("[{},{},{}]", json_string(column.name), column.type_oid, column.type_modifier));
  }
  return fmt::format("[{}]", fmt::join(rows, ","));
}

class Describer {
 public:
  Describer(Connection& connection, const TableFilter& filter, const CapturedTable& captured,
            const std::vector<PastColumn>* past)
      : connection_(connection), filter_(filter), captured_(captured), past_(past) {
    table_.oid = captured.named_oid;
    table_.name = captured.name;
    if (captured.oid != captured.named_oid) table_.partition = captured.own_name.qualified();
  }

  Shape describe() {
    shape_.raw_text = connection_.sends_raw_text();
    read_columns();
    read_key();
    if (filter_.hints) plan_hints();
    return shape_;
  }

 private:
  std::vector<Row> query_columns() {
    constexpr std::string_view name = "owner || '.' || attname";
    std::string ranks;
    for (size_t i = 0; i < filter_.hash_columns.size(); ++i) {
      ranks += fmt::format("WHEN {} THEN {} ",
                           sql_matches(connection_, name, {filter_.hash_columns[i]}), i);
    }
    Row arguments{captured_.lineage, std::to_string(captured_.named_oid)};
    std::string columns(present_columns);
    if (past_ != nullptr) {
      arguments.push_back(json_of(*past_));
      columns = fmt::format(past_columns, present_columns);
    }
    return connection_.query_keeping_plan(
        fmt::format(columns_query, fmt::arg("columns", columns),
                    fmt::arg("excluded", sql_matches(connection_, name, filter_.exclude_columns)),
                    fmt::arg("hash_ranks", ranks)),
        arguments);
  }

  void read_columns() {
    size_t position = 0;
    for (const Row& row : query_columns()) {
      const bool in_identity = past_ != nullptr && past_->at(position).in_identity;
      ++position;
      if (!row.at(10).empty()) chosen_.emplace(number_in<size_t>(row.at(10)), row.at(0));
      if (in_identity) past_identity_.push_back(row.at(0));
      if (row.at(9) == "t") {
        excluded_.push_back(row.at(0));
        continue;
      }
      const auto base_oid = number_in<uint32_t>(row.at(3));
      Column& column = table_.columns.emplace_back();
      column.name = row.at(0);
      column.type_name = row.at(1);
      column.not_null = row.at(2) == "t";
      column.type = row.at(5).empty() ? type_of(base_oid) : Type::array;
      if (column.type == Type::array) {
        column.element_oid = number_in<uint32_t>(row.at(5));
        column.element_type = type_of(column.element_oid);
        column.element_delimiter = row.at(6).at(0);
      }
      column.money_scale = number_in<uint32_t>(row.at(11));
      column.type_oid = base_oid;
      column.type_modifier = number_in<int32_t>(row.at(12));
      shape_.columns.push_back(
          {position - 1, row.at(4), row.at(7) == "t", in_identity, row.at(8) == "t"});
    }
  }

  void read_key() {
    Names key;
    for (const Row& row : connection_.query_keeping_plan(
             key_query, {std::to_string(captured_.oid), std::to_string(captured_.named_oid)})) {
      key.push_back(row.at(0));
      shape_.key_order.push_back({row.at(1), row.at(2), row.at(3)});
    }
    // The stream has the columns of a key that was the identity then, but not their order.
    if (!past_identity_.empty() &&
        !std::is_permutation(key.begin(), key.end(), past_identity_.begin(),
                             past_identity_.end())) {
      key = past_identity_;
    }
    for (const std::string& name : key) {
      if (const auto column = find_by_name(table_, name)) table_.key.push_back(*column);
      if (std::find(excluded_.begin(), excluded_.end(), name) != excluded_.end())
        table_.excluded_key_column = name;
    }
    if (table_.key.size() != key.size()) table_.key.clear();
  }

  // A hint on the insert but not on the delete would send them to different partitions.
  std::optional<size_t> hashable(const std::string& name, bool must_be_logged) {
    const auto column = find_by_name(table_, name);
    if (column && (!must_be_logged || shape_.columns[*column].in_old_rows)) return column;
    if (table_.hint_problem.empty()) {
      table_.hint_problem =
          fmt::format(R"(column "{}" is {})", name,
                      column ? "outside the replica identity, so deletes lack it" : "excluded");
    }
    return std::nullopt;
  }

  void plan_hints() {
    const auto logged =
        connection_.query_keeping_plan(logged_query, {std::to_string(captured_.oid)});
    for (const Row& row : logged) {
      if (const auto column = find_by_name(table_, row.at(0)))
        shape_.columns[*column].in_old_rows = true;
    }
    Names names;
    for (const auto& [rank, name] : chosen_) names.push_back(name);
    if (chosen_.empty()) {
      for (const size_t column : table_.key) names.push_back(table_.columns[column].name);
    }
    for (const std::string& name : names) {
      if (const auto column = hashable(name, !chosen_.empty() || !logged.empty()))
        shape_.hashed.push_back(*column);
    }
    if (shape_.hashed.size() != names.size()) shape_.hashed.clear();
    plan_partition_key(!logged.empty());
  }

  void plan_partition_key(bool logs_old_rows) {
    const auto parts =
        connection_.query_keeping_plan(partition_key_query, {std::to_string(captured_.oid)});
    if (parts.empty()) {
      for (const size_t column : shape_.hashed) {
        shape_.partition_key.push_back({column, "", shape_.columns[column].hashed_by_bytes});
      }
    }
    for (const Row& row : parts) {
      const bool is_expression = row.at(0).empty();
      const auto column = is_expression ? std::nullopt : hashable(row.at(0), logs_old_rows);
      if (row.at(4) != "t")
        table_.hint_problem = "the partition key uses code that is not built in";
      if (row.at(4) != "t" || (!is_expression && !column)) return shape_.partition_key.clear();
      shape_.partition_key.push_back({column, row.at(1), row.at(2) == "t"});
      shape_.hash_expressions = row.at(3);
    }
  }

  Connection& connection_;
  const TableFilter& filter_;
  const CapturedTable& captured_;
  const std::vector<PastColumn>* past_;
  Shape shape_{std::make_shared<Table>(), {}, {}, {}, {}, {}};
  Table& table_ = *shape_.table;
  Names excluded_;
  Names past_identity_;
  std::multimap<size_t, std::string> chosen_;  // By hash-columns, in the order of its patterns.
};

}  // namespace

Shape describe(Connection& connection, const TableFilter& filter, const CapturedTable& captured,
               const std::vector<PastColumn>* past) {
  return Describer(connection, filter, captured, past).describe();
}

std::optional<size_t> find_by_name(const Table& table, std::string_view column) {
  const auto found = std::find_if(table.columns.begin(), table.columns.end(),
                                  [&](const Column& each) { return each.name == column; });
  if (found == table.columns.end()) return std::nullopt;
  return static_cast<size_t>(found - table.columns.begin());
}

std::string sql_output_text(std::string_view expression) {
  return fmt::format("CASE WHEN num_nulls({0}) = 0 THEN concat({0}) END", expression);
}

std::string sql_value(const Connection& connection, const Shape& shape, size_t column) {
  const Column& described = shape.table->columns[column];
  std::string name = connection.identifier(described.name);
  const std::string& type = shape.columns[column].base_type;
  const bool sends_its_text =
      type == "text" || type == "character varying" || type == "bpchar" || type == "json";
  if (is_binary(described.type) || sends_its_text) return name;
  // For these common ones the cast is the output function, and costs the server less.
  return type == "numeric" || type == "jsonb" ? name + "::text" : sql_output_text(name);
}

}  // namespace pgsluice
