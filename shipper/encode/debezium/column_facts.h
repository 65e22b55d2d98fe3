// What Debezium's schemas say of columns, and the stream does not: it comes from today's catalog.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "encode/debezium/conversion.h"
#include "model/query.h"

namespace pgsluice {

struct ColumnFacts {
  bool not_null = false;
  std::string default_expression{};
  std::optional<UserType> user_type{};  // The column's, or that of its elements.

  bool is_enum() const { return user_type && user_type->is_enum; }
};

// One for each of the table's columns. `query` may be empty.
std::vector<ColumnFacts> read_column_facts(const Table& table, const Query& query);

}  // namespace pgsluice
