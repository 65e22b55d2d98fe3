#include "pipeline/drafts.h"

#include <fmt/core.h>

#include "base/error.h"

namespace pgsluice {

void Drafts::begin(const Change& change) {
  change_ = &change;
  buffer_.clear();
  drafts_.clear();
  bytes_ = 0;
}

Drafts::Slice Drafts::write_identity(Output output, uint32_t ordinal,
                                     const std::optional<Slice>& key) {
  Identity identity{change_->position, output, ordinal, change_->copy_id, {}};
  std::string number;
  if (!identity.copy.empty() && key) {
    // With room made first, the view of the key survives the writing.
    buffer_.reserve(key->size + max_identity_bytes);
    identity.row = view(*key);
  } else if (!identity.copy.empty()) {
    identity.row = number = '#' + std::to_string(change_->copy_ordinal);
  }
  return slice([&](Buffer& out) { format_.append(out, identity); });
}

void Drafts::add(Topic& topic, int32_t partition, Output output, uint32_t ordinal,
                 std::optional<Slice> key, std::optional<Slice> value) {
  const Slice header = write_identity(output, ordinal, key);
  const size_t size = key.value_or(Slice()).size + value.value_or(Slice()).size + header.size;
  if (size > topic.limits.max_record_bytes) [[unlikely]] {
    throw Error(ErrorKind::undeliverable,
                fmt::format("a record of {} bytes is too large for the topic {}, whose limit "
                            "leaves room for {}",
                            size, topic.name, topic.limits.max_record_bytes),
                "Raise the topic's max.message.bytes, and message.max.bytes if [kafka.options] "
                "sets it, or exclude the large column.");
  }
  if (!key && topic.limits.needs_keys) [[unlikely]] {
    throw Error(ErrorKind::undeliverable,
                fmt::format("the row has no key, and the compacted topic {} needs one", topic.name),
                "Give the table a primary key, or set the topic's cleanup.policy to delete.");
  }
  drafts_.push_back({&topic, partition, key, value, header});
  bytes_ += size;
}

Record Drafts::record(const Draft& draft) const {
  Record record{draft.partition, std::nullopt, std::nullopt, view(draft.header)};
  if (draft.key) record.key = view(*draft.key);
  if (draft.value) record.value = view(*draft.value);
  return record;
}

}  // namespace pgsluice
