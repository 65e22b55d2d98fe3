// A chunk that holds rows of binary COPY.
#pragma once

#include <memory>
#include <vector>

#include "source/snapshot/copy_query.h"
#include "source/tables.h"

namespace pgsluice {

// Appends the fields of one row of binary COPY, which they point into. Throws if it is malformed.
void parse_copy_row(std::string_view row, std::vector<Value>& fields);

class CopiedChunk final : public Chunk {
 public:
  // One row as COPY sent it, without the header that precedes the first.
  void add(const std::shared_ptr<const CopyQuery>& query, std::string_view row);
  size_t size() const { return spans_.size(); }
  // Moves the last row to `next`, or drops it.
  void hold_back_last(CopiedChunk* next);
  // Fills `rows`. Nothing may be added afterwards.
  void finish();

  CopyCursor cursor_after(size_t row) const override;
  const Value& last_field() const { return fields_.back(); }

 private:
  struct Span {
    const CopyQuery* query = nullptr;
    size_t from = 0;
    size_t size = 0;
    size_t first_field = 0;
  };

  Buffer data_;
  std::vector<std::shared_ptr<const CopyQuery>> queries_;
  std::vector<Span> spans_;
  std::vector<Value> fields_;
};

}  // namespace pgsluice
