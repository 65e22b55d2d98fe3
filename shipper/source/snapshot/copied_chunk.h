// A chunk that holds rows of binary COPY.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "source/snapshot/copy_query.h"
#include "source/tables.h"

namespace pgsluice {

// Appends the fields of one row of binary COPY, which they point into. Throws if it is malformed.
void parse_copy_row(std::string_view row, std::vector<Value>& fields);

// A row is parsed when it is asked for, so a chunk takes little more memory than its bytes.
class CopiedChunk final : public Chunk {
 public:
  // The pipeline aims at a quarter of this, so only rows that grow suddenly reach it.
  static constexpr size_t max_bytes = size_t{12} << 20U;

  // The memory of a chunk that has ended, which saves the next one its page faults. The chunks
  // own it together, so it goes with the last of them.
  struct Spare {
    std::mutex mutex;
    Buffer data;
  };

  explicit CopiedChunk(std::shared_ptr<Spare> spare) : spare_(std::move(spare)) {}
  CopiedChunk(const CopiedChunk&) = delete;
  CopiedChunk& operator=(const CopiedChunk&) = delete;
  ~CopiedChunk() override;

  // One row as COPY sent it, without the header that precedes the first.
  void add(const std::shared_ptr<const CopyQuery>& query, std::string_view row);
  // Moves the last row to `next`, or drops it.
  void hold_back_last(CopiedChunk* next);

  size_t size() const override { return spans_.size(); }
  size_t partitions() const { return queries_.size(); }
  CopiedRow row(size_t row) const override;
  CopyCursor cursor_after(size_t row) const override;
  const Value& last_field() const { return fields_of(spans_.back()).back(); }

 private:
  struct Span {
    const CopyQuery* query = nullptr;
    Slice bytes;
  };

  void take_memory();
  std::span<Value> fields_of(const Span& span) const;

  std::shared_ptr<Spare> spare_;
  Buffer data_;
  std::vector<std::shared_ptr<const CopyQuery>> queries_;
  std::deque<Span> spans_;
  mutable std::vector<Value> fields_;
  mutable Buffer scratch_;
};

}  // namespace pgsluice
