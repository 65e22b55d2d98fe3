// The records of one change. All are made before any is sent, so a change fails whole.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "encode/encoder.h"
#include "model/identity.h"
#include "pipeline/topics.h"

namespace pgsluice {

class Drafts {
 public:
  struct Draft {
    Topic* topic = nullptr;
    int32_t partition = 0;
    bool placed_by_key = false;  // Its partition follows from its key and the partition count.
    std::optional<Slice> key{};
    std::optional<Slice> value{};
    Slice headers{};
    Slice identity{};
  };

  explicit Drafts(const SourceId& source) : format_(source) {}

  // Forgets the last change's records.
  void clear();

  // Holds what the drafts' slices refer to. Several records can share one.
  Buffer& buffer() { return buffer_; }
  std::optional<std::string_view> view(const std::optional<Slice>& slice) const {
    return slice ? std::optional(buffer_.view(*slice)) : std::nullopt;
  }

  // The identity may not view the buffer, and is null for a record that may be repeated.
  // Throws an undeliverable Error if the topic would reject the record.
  void add(Draft draft, const Identity* identity);

  std::span<const Draft> all() const { return drafts_; }
  size_t bytes() const { return bytes_; }
  Record record(const Draft& draft) const {
    return {draft.partition, view(draft.key), view(draft.value), buffer_.view(draft.identity),
            buffer_.view(draft.headers)};
  }

 private:
  IdentityFormat format_;
  Buffer buffer_;
  std::vector<Draft> drafts_;
  size_t bytes_ = 0;
};

}  // namespace pgsluice
