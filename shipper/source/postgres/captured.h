// Which tables a filter captures now, by the catalog.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/table.h"
#include "source/postgres/patterns.h"

namespace pgsluice {

// A table or partition that holds rows.
struct CapturedTable {
  uint32_t oid = 0;
  TableName own_name;
  // What it is sent as: itself, or its topmost included ancestor.
  uint32_t named_oid = 0;
  TableName name;
  std::string lineage;    // "schema.name" of it and its ancestors, as the text of an array.
  bool excluded = false;  // Such a one is listed only if it matches `include` too.
  bool keyed = false;
  bool has_identity = false;  // The server logs what its updates and deletes change.
  bool untouched = false;     // Since its creation it has kept its name and storage.
  bool attached = false;  // It, or an ancestor, was a table of its own before it was a partition.
  uint64_t estimated_rows = 0;
  uint32_t joined_oid = 0;  // Set by Protocol::carry; see IncludedTable.
};

// All of them, or those at or under one table. In the order of their OIDs.
std::vector<CapturedTable> captured_tables(Connection& connection, const TableFilter& filter,
                                           uint32_t under_oid = 0);

// Those whose own name this is, which spares the server a partition's many siblings.
std::vector<CapturedTable> captured_tables_named(Connection& connection, const TableFilter& filter,
                                                 const std::string& qualified_name);

// SQL for `has_identity`, of the row c of pg_class.
inline constexpr std::string_view sql_has_identity = R"((c.relreplident = 'f'
  OR c.relreplident = 'd' AND EXISTS (
    SELECT FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indimmediate AND indisprimary)
  OR c.relreplident = 'i' AND EXISTS (
    SELECT FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indimmediate AND indisreplident)))";

// SQL for an array of the OIDs of a table and of all that inherit from it. Unlike a subquery, an
// array makes the planner expect few rows, and look each up instead of reading every table's entry.
std::string sql_table_tree(std::string_view oid);

std::string sql_name(const Connection& connection, const TableName& name);

}  // namespace pgsluice
