// The records of one change. All are made before any is sent, so a change fails whole.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "model/change.h"
#include "model/identity.h"
#include "pipeline/topics.h"

namespace pgsluice {

class Drafts {
 public:
  // A part of the buffer. Several records can share one.
  struct Slice {
    size_t from = 0;
    size_t size = 0;
  };

  struct Draft {
    Topic* topic = nullptr;
    int32_t partition = 0;
    std::optional<Slice> key;
    std::optional<Slice> value;
    Slice header;
  };

  explicit Drafts(const SourceId& source) : format_(source) {}

  // Forgets the last change's records. `change` must outlive the new ones.
  void begin(const Change& change);

  // The bytes that `write(Buffer&)` appends.
  template <class Write>
  Slice slice(const Write& write) {
    const size_t from = buffer_.size();
    write(buffer_);
    return {from, buffer_.size() - from};
  }
  std::string_view view(const Slice& slice) const { return buffer_.view(slice.from, slice.size); }

  // Throws an undeliverable Error if the topic would reject the record.
  void add(Topic& topic, int32_t partition, Output output, uint32_t ordinal,
           std::optional<Slice> key, std::optional<Slice> value);

  std::span<const Draft> all() const { return drafts_; }
  size_t bytes() const { return bytes_; }
  Record record(const Draft& draft) const;

 private:
  Slice write_identity(Output output, uint32_t ordinal, const std::optional<Slice>& key);

  IdentityFormat format_;
  const Change* change_ = nullptr;
  Buffer buffer_;
  std::vector<Draft> drafts_;
  size_t bytes_ = 0;
};

}  // namespace pgsluice
