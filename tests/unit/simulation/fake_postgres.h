// A server with one slot, which can crash, and a connection to it.
#pragma once

#include <deque>

#include "simulation/audit.h"
#include "source/source.h"

namespace pgsluice::test {

class FakePostgres {
 public:
  FakePostgres(Fate& fate, Audit& audit, const History& history)
      : fate_(fate), audit_(audit), wal_(history.entries()) {}

  void work() {
    while (written_ < wal_.size() && wal_[written_].written_at <= fate_.now()) ++written_;
    if (!confirmed_ || !fate_.strikes(crash_odds_)) return;
    // A slot's position reaches the disk only now and then.
    confirmations_.resize(1 + fate_.dice.below(confirmations_.size()));
    confirmed_ = confirmations_.back();
    fate_.trace("PostgreSQL crashes, and its slot is at {}", format_lsn(*confirmed_));
    ++incarnation_;
    held_until_ = {};
  }

  bool has_released_all() const { return confirmed_ >= wal_.back().end; }

 private:
  friend class FakeSource;

  Lsn wal_end() const { return written_ == 0 ? History::first_lsn : wal_[written_ - 1].end; }

  void create_slot() {
    if (confirmed_) fate_.violate("the slot was created twice");
    confirm(wal_end());
    for (const WalEntry& entry : std::span(wal_).subspan(written_)) {
      for (const Write& write : entry.writes) audit_.expect(write);
    }
  }

  void confirm(Lsn lsn) {
    if (lsn <= confirmed_) return;
    fate_.trace("the slot is at {}", format_lsn(lsn));
    confirmed_ = confirmations_.emplace_back(lsn);
  }

  Fate& fate_;
  Audit& audit_;
  const std::vector<WalEntry>& wal_;
  size_t written_ = 0;
  std::optional<Lsn> confirmed_;
  std::vector<Lsn> confirmations_;
  Instant held_until_;
  int incarnation_ = 0;
  size_t crash_odds_ = fate_.draw_odds(900);
};

class FakeSource final : public Source {
 public:
  explicit FakeSource(FakePostgres& server) : server_(server), fate_(server.fate_) {
    call("connect to PostgreSQL");
    for (size_t i = 0; i < tables_.size(); ++i) {
      tables_[i].name = {"public", std::string(table_names.at(i))};
      tables_[i].columns.resize(2);
      tables_[i].columns[0].name = "id";
      tables_[i].columns[1].name = "padding";
      if (i != keyless_table) tables_[i].key = {0};
    }
  }

  // The server may take a while to notice.
  ~FakeSource() override {
    if (!started_ || incarnation_ != server_.incarnation_) return;
    server_.held_until_ = fate_.within(fate_.dice.one_in(4) ? 3s : 0s);
  }

  Server identify() override {
    call("identify");
    return {simulated_source(), "shop", 1, {}, server_.wal_end(), false};
  }

  std::optional<Slot> slot() override {
    call("find the slot");
    if (!server_.confirmed_) return std::nullopt;
    return Slot{*server_.confirmed_, server_.held_until_ > fate_.now(), false};
  }

  void reserve_slot_name() override { call("reserve the slot's name"); }
  void drop_slot() override { fate_.violate("the slot was dropped"); }

  void create_slot() override {
    call("create the slot");
    server_.create_slot();
    call("hear that the slot was created");
  }

  void start() override {
    call("start");
    if (server_.held_until_ > fate_.now()) throw fate_.failure("take an active slot");
    server_.held_until_ = Instant::max();
    started_ = true;
    const Lsn from = server_.confirmed_.value_or(0);
    for (const WalEntry& entry : server_.wal_) {
      if (entry.commit ? entry.commit->lsn < from : entry.end <= from) ++next_entry_;
    }
    call("hear of the start");
  }

  const Batch* read(Milliseconds wait) override {
    if (next_entry_ >= server_.written_ || fate_.dice.one_in(5)) {
      fate_.pass(wait);
      check();
      return nullptr;
    }
    call("read");
    fill_batch();
    return &batch_;
  }

  void check() override {
    fate_.local_call("check the connection");
    require_same_server();
  }

  bool take_confirmation_request() override { return fate_.dice.one_in(60); }

  void confirm(Lsn lsn, bool at_once) override {
    server_.audit_.on_confirm(lsn);
    confirmed_ = std::max(confirmed_, lsn);
    if (incarnation_ == server_.incarnation_ && (at_once || fate_.dice.one_in(3))) {
      server_.confirm(confirmed_);
    }
  }

  void finish() override { fate_.local_call("finish"); }

 private:
  void call(const char* name) {
    fate_.remote_call(name);
    require_same_server();
  }

  void require_same_server() const {
    if (incarnation_ != server_.incarnation_) throw fate_.failure("a connection to a dead server");
  }

  void fill_batch() {
    batch_ = {};
    transactions_.clear();
    changes_.clear();
    rows_.clear();
    size_t room = 1 + fate_.dice.below(fate_.dice.one_in(4) ? 60 : 8);
    // With room for all, pointers into these stay valid as they fill.
    transactions_.reserve(room);
    changes_.reserve(room);
    while (room > 0 && next_entry_ < server_.written_) {
      const WalEntry& entry = server_.wal_[next_entry_];
      if (entry.commit) add_part_of(*entry.commit, entry.writes, room);
      if (next_write_ < entry.writes.size()) {
        batch_.progress.reset();
        break;
      }
      next_write_ = 0;
      batch_.progress = entry.end;
      batch_.caught_up = ++next_entry_ == server_.written_;
    }
    if (!batch_.caught_up && fate_.dice.one_in(3)) batch_.progress.reset();
    batch_.transactions = transactions_;
  }

  void add_part_of(const Commit& commit, const std::vector<Write>& writes, size_t& room) {
    Transaction& transaction = transactions_.emplace_back();
    transaction.commit = commit;
    const size_t first = changes_.size();
    for (; room > 0 && next_write_ < writes.size(); --room) {
      const Write& write = writes[next_write_++];
      if (write.filtered) {
        ++batch_.filtered_changes;
        continue;
      }
      Change& change = changes_.emplace_back();
      change.op = write.op;
      change.too_large = write.too_large;
      change.table = &tables_.at(write.table);
      change.commit = &transaction.commit;
      change.position = write.position;
      if (write.too_large || write.op == Op::truncate) continue;
      if (write.op == Op::remove || write.old_id != write.id) change.before = row(write.old_id, 0);
      if (write.op != Op::remove) change.after = row(write.id, write.padding_bytes);
    }
    transaction.changes = std::span(changes_).subspan(first);
  }

  const Row* row(std::string_view id, size_t padding_bytes) {
    static const std::string padding(History::max_padding_bytes, 'x');
    auto& [made, values] = rows_.emplace_back();
    values = {Value{id}, Value{std::string_view(padding).substr(0, padding_bytes)}};
    made.values = values;
    return &made;
  }

  FakePostgres& server_;
  Fate& fate_;
  int incarnation_ = server_.incarnation_;
  bool started_ = false;
  Lsn confirmed_ = 0;
  size_t next_entry_ = 0;
  size_t next_write_ = 0;
  std::array<Table, table_names.size()> tables_;
  std::deque<std::pair<Row, std::array<Value, 2>>> rows_;
  std::vector<Change> changes_;
  std::vector<Transaction> transactions_;
  Batch batch_;
};

}  // namespace pgsluice::test
