// Turns events into the bytes of keys, values and headers. Each call appends to `out`.
#pragma once

#include <optional>
#include <string_view>

#include "base/buffer.h"
#include "base/clock.h"
#include "config/config.h"
#include "model/change.h"
#include "model/transaction_tally.h"
#include "model/verdict.h"

namespace pgsluice {

// A row's change, a truncate or a logical message, on its way to one topic.
struct Event {
  const Change& change;
  std::string_view topic;
  Edits edits{};
  // A change of key is a delete and an insert. Each knows the other, unless the script skipped it
  // or set a key of its own.
  const Event* other_half = nullptr;
  EventOrder order{};  // Zero unless events.transactions is set.
};

// Parts of `out`. An empty key or value is null.
struct Encoded {
  std::optional<Slice> key{};
  std::optional<Slice> value{};
  Slice headers{};  // Packed as in model/headers.h.
  bool has_record = true;
  bool has_tombstone = false;  // After the record, with its key and headers.
};

class Encoder {
 public:
  enum class Part { key, value };

  virtual ~Encoder() = default;

  // The processing time that values show from now on.
  virtual void set_time(WallTime now) = 0;

  virtual Encoded event(Buffer& out, const Event& event) = 0;
  virtual Encoded heartbeat(Buffer& out, std::string_view topic) = 0;
  // Its begin while the tally has no events, and else its end.
  virtual Encoded transaction(Buffer& out, std::string_view topic,
                              const TransactionTally& tally) = 0;
  // Text as the whole key or value of a record.
  virtual void lone_text(Buffer& out, std::string_view topic, Part part, std::string_view text) = 0;

  // These two are plain JSON with readable values in every encoding.

  // The same bytes for the same shape.
  virtual Encoded description(Buffer& out, const Table& table) = 0;
  virtual Encoded dead_letter(Buffer& out, const Change& change, std::string_view cause,
                              DeadLetterContent content) = 0;
};

}  // namespace pgsluice
