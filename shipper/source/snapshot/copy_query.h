// The SELECT that copies one table or partition, and the reading of the rows that it gives.
#pragma once

#include <span>
#include <string>

#include "model/change.h"
#include "model/copy.h"
#include "source/postgres/shape.h"

namespace pgsluice {

// After the table's columns it selects what the cursor and the hints need besides.
// The server hashes the partition key, so that hint is right for every type and collation.
class CopyQuery {
 public:
  // Must run inside a transaction.
  CopyQuery(Connection& connection, const TableFilter& filter, const CapturedTable& captured);

  const Table& table() const { return *shape_.table; }
  bool has_raw_text() const { return shape_.raw_text; }
  uint32_t oid() const { return oid_; }
  // Whether the key still has the order that it had at the cursor.
  bool can_follow(const CopyCursor& cursor) const;

  // In the key's order. With copy.through, a last field tells whether the row is at or past it.
  std::string select_chunk(const Copy& copy, size_t rows) const;
  std::string select_all() const;

  // From the fields of one row of either SELECT.
  Row row_of(std::span<const Value> fields, Buffer& scratch) const;
  CopyCursor cursor_of(std::span<const Value> fields) const;

 private:
  void add_partition_hashes(Connection& connection);
  std::string order_term(size_t key_part, std::string_view type) const;
  std::string compare_key(const CopyCursor& cursor, std::string_view last_operator) const;

  const Connection& connection_;
  uint32_t oid_;
  Shape shape_;
  std::string from_;
  std::vector<std::string> fields_;
  std::vector<size_t> cursor_fields_;  // Where each part of the key is, as text or an integer.
  size_t first_hint_field_ = 0;
  std::vector<std::string> key_;  // Each column as the index orders it.
  std::string order_;
};

}  // namespace pgsluice
