// What the simulated database commits, and when.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/change.h"
#include "simulation/fate.h"

namespace pgsluice::test {

inline constexpr std::array<std::string_view, 3> table_names{"orders", "users", "log"};
inline constexpr size_t keyless_table = 2;

struct Write {
  Position position;
  size_t table = 0;
  Op op = Op::insert;
  std::string id;
  std::string old_id;  // It differs from `id` in a key change.
  size_t padding_bytes = 0;
  bool filtered = false;
  bool too_large = false;
};

// A transaction, or without a commit the WAL of another database.
struct WalEntry {
  Instant written_at;
  std::optional<Commit> commit;
  std::vector<Write> writes;
  Lsn end = 0;
};

class History {
 public:
  // Just below 2^32, so that an LSN's upper half changes on the way.
  static constexpr Lsn first_lsn = 0xffff'f000;
  static constexpr size_t max_padding_bytes = 90'000;

  History(Dice& dice, bool with_undeliverable_rows)
      : dice_(dice), too_large_odds_(with_undeliverable_rows ? 25 : 0) {
    const int64_t pace_ms = dice.pick<int64_t>({0, 20, 300});
    Instant time = Fate::start + Milliseconds(dice.between(0, 2000));
    for (int64_t left = dice.between(5, 50); left > 0; --left) {
      time += Milliseconds(dice.between(0, dice.one_in(15) ? 35'000 : pace_ms));
      WalEntry& entry = entries_.emplace_back();
      entry.written_at = time;
      if (!dice.one_in(6)) add_transaction(entry);
      entry.end = end_ += 8 * (1 + dice.below(20));
    }
  }

  const std::vector<WalEntry>& entries() const { return entries_; }

 private:
  void add_transaction(WalEntry& entry) {
    const size_t count = 1 + dice_.below(dice_.one_in(25) ? 150 : 5);
    const bool is_copy = dice_.one_in(5);
    const bool all_filtered = dice_.one_in(10);
    // One that began long ago has rows before other commits, and can commit right at the last end.
    const bool began_early = dice_.one_in(3);
    Lsn lsn = began_early ? end_ - 8 * (count + dice_.below(400)) - 1 : end_;
    if (!began_early) end_ += 8 * (count + 1);
    entry.commit = Commit{end_, ++xid_, static_cast<int64_t>(xid_) * 1000};
    uint32_t index = 0;
    for (size_t i = 0; i < count; ++i) {
      if (!is_copy || dice_.one_in(20)) {
        lsn += 8;
        index = 0;
      }
      Write& write = entry.writes.emplace_back(draw_write(is_copy));
      write.position = {end_, lsn, index++};
      write.filtered = all_filtered || dice_.one_in(10);
    }
  }

  Write draw_write(bool is_copy) {
    Write write;
    write.table = dice_.below(table_names.size());
    write.id = write.old_id = std::to_string(dice_.below(keys_));
    if (!is_copy) write.op = dice_.pick({Op::insert, Op::update, Op::update, Op::remove});
    if (!is_copy && dice_.one_in(truncate_odds_)) write.op = Op::truncate;
    if (write.op == Op::update && dice_.one_in(4)) {
      write.old_id = std::to_string(dice_.below(keys_));
    }
    if (has_wide_rows_) write.padding_bytes = dice_.below(max_padding_bytes);
    write.too_large = write.op != Op::truncate && dice_.one_in(too_large_odds_);
    return write;
  }

  Dice& dice_;
  size_t too_large_odds_;
  size_t truncate_odds_ = dice_.pick<size_t>({0, 8, 40});
  size_t keys_ = dice_.pick<size_t>({2, 6, 40});
  bool has_wide_rows_ = dice_.one_in(20);
  Lsn end_ = first_lsn;
  uint32_t xid_ = 700;
  std::vector<WalEntry> entries_;
};

}  // namespace pgsluice::test
