// How far the copy of one table's existing rows has come.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/position.h"

namespace pgsluice {

// Which transactions a read of the database saw.
class Visibility {
 public:
  // "xmin:xmax:xip,xip,...", as pg_current_snapshot() writes it.
  explicit Visibility(std::string text);

  // Whether that transaction, a recent one, had ended.
  bool sees(uint32_t xid) const;
  const std::string& text() const { return text_; }

  friend bool operator==(const Visibility&, const Visibility&) = default;

 private:
  std::string text_;
  uint32_t xmax_ = 0;
  std::vector<uint32_t> running_;
};

// Just after one row. A table is copied partition by partition, each in the order of its key.
struct CopyCursor {
  uint32_t partition_oid = 0;
  std::string order;             // The columns, types and collations that the key belongs to.
  std::vector<std::string> key;  // As text.

  friend bool operator==(const CopyCursor&, const CopyCursor&) = default;
};

struct Copy {
  enum class State : uint8_t { pending, running, done };

  State state = State::pending;
  uint32_t table_oid = 0;
  bool keyed = true;     // If not, it is one consistent read, which cannot be resumed.
  bool initial = false;  // It is made because snapshot.mode is "initial".
  std::string where;
  std::vector<uint32_t> only;  // The partitions to copy, if not all.
  // The partitions that ATTACH had brought when it was planned, in order.
  std::vector<uint32_t> attached;
  std::string id;  // In the identities of its records.
  uint64_t rows = 0;
  CopyCursor after;                   // Every row up to here is in Kafka.
  std::optional<CopyCursor> through;  // Rows up to here may be.

  // Once done: transactions that commit before this may have raced with the copy,
  Lsn until = 0;
  // and with no key, the copy already shows the changes of these.
  std::optional<Visibility> covers;

  friend bool operator==(const Copy&, const Copy&) = default;
};

}  // namespace pgsluice
