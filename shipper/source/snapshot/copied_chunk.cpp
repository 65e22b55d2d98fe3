#include "source/snapshot/copied_chunk.h"

#include "base/allocator.h"
#include "base/byte_reader.h"
#include "base/prefetch.h"

namespace pgsluice {

void parse_copy_row(std::string_view row, std::vector<Value>& fields) {
  ByteReader reader(row);
  for (auto count = reader.number<int16_t>(); count > 0; --count) {
    const auto size = reader.number<int32_t>();
    fields.push_back(size < 0 ? Value{{}, Value::State::null}
                              : Value{reader.bytes(static_cast<size_t>(size))});
  }
}

CopiedChunk::~CopiedChunk() {
  // What an unusually large chunk has touched would stay resident.
  if (queries_.empty() || data_.size() > max_bytes / 3) return;
  data_.truncate(0);
  const std::lock_guard lock(spare_->mutex);
  std::swap(data_, spare_->data);
}

void CopiedChunk::take_memory() {
  const std::lock_guard lock(spare_->mutex);
  std::swap(data_, spare_->data);
  // Only the part that is written becomes resident. Blocks of just the right size would leave holes
  // that stay resident after they are freed.
  static_assert(max_bytes >= mapped_block_bytes);
  data_.reserve(max_bytes);
}

void CopiedChunk::add(const std::shared_ptr<const CopyQuery>& query, std::string_view row) {
  if (queries_.empty()) take_memory();
  if (queries_.empty() || queries_.back() != query) queries_.push_back(query);
  spans_.push_back({query.get(), data_.slice([&] { data_.append(row); })});
  bytes += row.size() + sizeof(Span);
}

void CopiedChunk::hold_back_last(CopiedChunk* next) {
  if (next != nullptr) next->add(queries_.back(), data_.view(spans_.back().bytes));
  spans_.pop_back();
}

std::span<Value> CopiedChunk::fields_of(const Span& span) const {
  fields_.clear();
  parse_copy_row(data_.view(span.bytes), fields_);
  return fields_;
}

Chunk::CopiedRow CopiedChunk::row(size_t row) const {
  const Span& span = spans_.at(row);
  if (row + 2 < spans_.size()) prefetch(data_.view(spans_[row + 2].bytes));
  const std::span<Value> fields = fields_of(span);
  const Table& table = span.query->table();
  const CopiedRow copied{&table, span.query->row_of(fields, scratch_)};
  for (size_t i = 0; span.query->has_raw_text() && i < table.columns.size(); ++i) {
    if (!is_binary(table.columns[i].type) && !is_utf8(fields[i].bytes))
      fields[i].state = Value::State::unconverted;
  }
  return copied;
}

CopyCursor CopiedChunk::cursor_after(size_t row) const {
  const Span& span = spans_.at(row);
  return span.query->cursor_of(fields_of(span));
}

}  // namespace pgsluice
