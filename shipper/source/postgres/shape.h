// A table's description from the catalog: what the plugin would send, and what SQL on it needs.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "source/postgres/captured.h"

namespace pgsluice {

// A column as the stream knew it, which the catalog may no longer.
struct PastColumn {
  std::string name;
  uint32_t type_oid = 0;
  int32_t type_modifier = -1;
  bool in_identity = false;

  friend bool operator==(const PastColumn&, const PastColumn&) = default;
};

struct Shape {
  // What there is to know about each of table->columns beyond the model.
  struct Facts {
    size_t position = 0;    // Among all the columns, excluded ones too.
    std::string base_type;  // As SQL, with domains resolved and without a modifier.
    bool generated = false;
    bool in_old_rows = false;
    bool hashed_by_bytes = true;  // Its collation, if any, is deterministic.
  };

  struct KeyOrder {
    std::string collate;  // A COLLATE clause, or nothing.
    std::string operator_schema;
    std::string column_id{};  // Outlasts a change of the column's name.
  };

  struct HashPart {
    std::optional<size_t> column;  // Or else the next of `hash_expressions`.
    std::string collate;
    bool hashed_by_bytes = true;
  };

  std::shared_ptr<Table> table;
  std::vector<Facts> columns;
  std::vector<KeyOrder> key_order;  // For each of table->key.
  std::vector<size_t> hashed;       // The columns of the hint `hash`.
  std::vector<HashPart> partition_key;
  std::string hash_expressions;  // As SQL, separated by commas.
  bool raw_text = false;         // Its text may be other than UTF-8.
};

// With `past`, the columns are those and not today's.
Shape describe(Connection& connection, const TableFilter& filter, const CapturedTable& captured,
               const std::vector<PastColumn>* past = nullptr);

std::optional<size_t> find_by_name(const Table& table, std::string_view column);

// SQL for the text that the type's output function gives, which a cast to text does not always.
std::string sql_output_text(std::string_view expression);
// SQL that selects the column so that binary output gives its bytes as the model holds them.
std::string sql_value(const Connection& connection, const Shape& shape, size_t column);

}  // namespace pgsluice
