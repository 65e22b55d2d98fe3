// A table as pgoutput described it, completed from the catalog, and the hints of its rows.
#pragma once

#include <span>
#include <vector>

#include "model/change.h"
#include "source/postgres/shape.h"

namespace pgsluice {

struct RelationMessage {
  uint32_t oid = 0;
  TableName name;
  char replica_identity = 'd';
  std::vector<PastColumn> columns;

  friend bool operator==(const RelationMessage&, const RelationMessage&) = default;
};

struct Relation {
  bool included = false;
  Shape shape;
  // For each of the table's columns, whether a NULL in an old row is a real one.
  std::vector<bool> logged;
};

Relation describe_relation(Connection& connection, const TableFilter& filter,
                           const RelationMessage& message);

// Drops a partition key that only the server can hash, and says so in the table's hint_problem.
void limit_partition_key(Shape& shape, const Connection& connection);
// `texts` has each value as the server wrote it.
void add_hints(Row& row, const Shape& shape, std::span<const std::string_view> texts,
               Buffer& scratch);

}  // namespace pgsluice
