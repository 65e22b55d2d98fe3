// What [events] and [outbox] make of a change: a record of its own kind, an outbox event, or
// nothing.
#pragma once

#include <array>

#include "config/config.h"
#include "model/change.h"
#include "transform/patterns.h"

namespace pgsluice {

class Selection {
 public:
  enum class Use { send, outbox, skip };

  // Throws a configuration Error for a malformed setting.
  explicit Selection(const Config& config);

  Use of(const Change& change) const;

 private:
  bool is_outbox(const Table& table) const;

  std::array<bool, 4> skipped_{};  // By Op.
  bool never_truncates_;
  Patterns outbox_tables_;
  Patterns outbox_messages_;
  Patterns included_messages_;
  Patterns excluded_messages_;
};

}  // namespace pgsluice
