#include "source/snapshot/copied_chunk.h"

#include "base/byte_reader.h"

namespace pgsluice {

void parse_copy_row(std::string_view row, std::vector<Value>& fields) {
  ByteReader reader(row);
  for (auto count = reader.number<int16_t>(); count > 0; --count) {
    const auto size = reader.number<int32_t>();
    fields.push_back(size < 0 ? Value{{}, Value::State::null}
                              : Value{reader.bytes(static_cast<size_t>(size))});
  }
}

void CopiedChunk::add(const std::shared_ptr<const CopyQuery>& query, std::string_view row) {
  if (queries_.empty() || queries_.back() != query) queries_.push_back(query);
  spans_.push_back({query.get(), data_.size(), row.size()});
  data_.append(row);
  // What finish() will spend on it counts too, since narrow rows are mostly that.
  bytes += row.size() + sizeof(Span) + sizeof(CopiedRow) +
           sizeof(Value) * read_big_endian<uint16_t>(row.substr(0, 2));
}

void CopiedChunk::hold_back_last(CopiedChunk* next) {
  if (next != nullptr)
    next->add(queries_.back(), data_.view(spans_.back().from, spans_.back().size));
  spans_.pop_back();
}

void CopiedChunk::finish() {
  if (!spans_.empty()) fields_.reserve(spans_.size() * read_big_endian<uint16_t>(data_.view(0, 2)));
  for (Span& span : spans_) {
    span.first_field = fields_.size();
    parse_copy_row(data_.view(span.from, span.size), fields_);
  }
  Buffer scratch;
  rows.reserve(spans_.size());
  for (const Span& span : spans_) {
    const std::span fields = std::span(fields_).subspan(span.first_field);
    const Table& table = span.query->table();
    rows.push_back({&table, span.query->row_of(fields, scratch)});
    for (size_t i = 0; span.query->has_raw_text() && i < table.columns.size(); ++i) {
      if (!is_binary(table.columns[i].type) && !is_utf8(fields[i].bytes))
        fields[i].state = Value::State::unconverted;
    }
  }
}

CopyCursor CopiedChunk::cursor_after(size_t row) const {
  const Span& span = spans_.at(row);
  return span.query->cursor_of(std::span(fields_).subspan(span.first_field));
}

}  // namespace pgsluice
