// A chunk that holds rows of binary COPY.
#pragma once

#include <memory>
#include <vector>

#include "source/snapshot/copy_query.h"
#include "source/tables.h"

namespace pgsluice {

// Appends the fields of one row of binary COPY, which they point into. Throws if it is malformed.
void parse_copy_row(std::string_view row, std::vector<Value>& fields);

// A row is parsed when it is asked for, so a chunk takes little more memory than its bytes.
class CopiedChunk final : public Chunk {
 public:
  // Growing would hold the old and the new memory at once, and leave holes that stay resident.
  void reserve(size_t rows, size_t first_row_bytes) {
    spans_.reserve(rows);
    data_.reserve(rows * (first_row_bytes + first_row_bytes / 8));
  }
  // One row as COPY sent it, without the header that precedes the first.
  void add(const std::shared_ptr<const CopyQuery>& query, std::string_view row);
  // Moves the last row to `next`, or drops it.
  void hold_back_last(CopiedChunk* next);

  size_t size() const override { return spans_.size(); }
  CopiedRow row(size_t row) const override;
  CopyCursor cursor_after(size_t row) const override;
  const Value& last_field() const { return fields_of(spans_.back()).back(); }

 private:
  struct Span {
    const CopyQuery* query = nullptr;
    Slice bytes;
  };

  std::span<Value> fields_of(const Span& span) const;

  Buffer data_;
  std::vector<std::shared_ptr<const CopyQuery>> queries_;
  std::vector<Span> spans_;
  mutable std::vector<Value> fields_;
  mutable Buffer scratch_;
};

}  // namespace pgsluice
