#include "pipeline/drafts.h"

#include <fmt/core.h>

#include "base/error.h"

namespace pgsluice {

void Drafts::clear() {
  buffer_.clear();
  drafts_.clear();
  bytes_ = 0;
}

void Drafts::add(Draft draft, const Identity* identity) {
  if (identity != nullptr)
    draft.identity = buffer_.slice([&] { format_.append(buffer_, *identity); });
  const Topic& topic = *draft.topic;
  const size_t size = record(draft).size();
  if (size > topic.limits.max_record_bytes) [[unlikely]] {
    throw Error(ErrorKind::undeliverable,
                fmt::format("a record of {} bytes is too large for the topic {}, whose limit "
                            "leaves room for {}",
                            size, topic.name, topic.limits.max_record_bytes),
                "Raise the topic's max.message.bytes, and message.max.bytes if [kafka.options] "
                "sets it, or exclude the large column.");
  }
  if (!draft.key && topic.limits.needs_keys) [[unlikely]] {
    throw Error(ErrorKind::undeliverable,
                fmt::format("the row has no key, and the compacted topic {} needs one", topic.name),
                "Give the table a primary key, or set the topic's cleanup.policy to delete.");
  }
  drafts_.push_back(draft);
  bytes_ += size;
}

}  // namespace pgsluice
