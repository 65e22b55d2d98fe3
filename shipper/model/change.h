// Committed changes as a source yields them. All are views that last until its next read.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "model/position.h"
#include "model/table.h"

namespace pgsluice {

struct Value {
  enum class State : uint8_t {
    present,
    unconverted,  // Text with no UTF-8 form, as the server holds it.
    null,
    unchanged,  // An out-of-line value that an update left alone, and so did not log.
    unlogged,   // A column of an old row that is outside the replica identity.
  };

  std::string_view bytes;
  State state = State::present;

  bool known() const { return state <= State::null; }
  friend bool operator==(const Value&, const Value&) = default;
};

struct Row {
  std::span<const Value> values;  // One for each of the table's columns.
  std::optional<uint32_t> hash;
  std::optional<uint64_t> partition_hash;
};

// Scripts see the first three as these numbers.
enum class Op : uint8_t { insert = 0, update = 1, remove = 2, truncate, message };

struct Commit {
  Lsn lsn = 0;  // Where the commit record starts.
  uint32_t xid = 0;
  int64_t time_us = 0;  // Since 1970.

  friend bool operator==(const Commit&, const Commit&) = default;
};

// Where a row from a copy of its table lies in that copy. Its op is insert.
enum class Copied : uint8_t { no, first, middle, last };

struct Change {
  Op op = Op::insert;
  Copied copied = Copied::no;
  bool too_large = false;  // The source left the rows out.
  const Table* table = nullptr;
  const Commit* commit = nullptr;
  Position position;
  const Row* before = nullptr;
  const Row* after = nullptr;
  std::string_view copy_id{};
  uint64_t copy_ordinal = 0;

  // The row that names and places the change: the old one for a delete. Null if it wasn't logged.
  const Row* row() const { return op == Op::remove ? before : after; }
};

// An old row is also logged under REPLICA IDENTITY FULL, so it does not prove a change.
inline bool changes_key(const Change& change) {
  if (change.op != Op::update || change.before == nullptr) return false;
  return std::any_of(change.table->key.begin(), change.table->key.end(), [&](size_t column) {
    const Value& before = change.before->values[column];
    const Value& after = change.after->values[column];
    return before.known() && after.known() && before != after;
  });
}

// A transaction, or as much of it as one batch holds. It has no changes if all were filtered out.
struct Transaction {
  Commit commit;
  std::span<const Change> changes;
};

struct Batch {
  std::span<const Transaction> transactions;
  // Every transaction whose commit starts before this has now been yielded, whole.
  std::optional<Lsn> progress;
  bool caught_up = false;  // The server had nothing more to read.
  uint64_t filtered_changes = 0;
};

}  // namespace pgsluice
