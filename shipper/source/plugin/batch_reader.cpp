#include "source/plugin/batch_reader.h"

#include <array>
#include <unordered_map>
#include <vector>

#include "base/error.h"
#include "base/handle.h"
#include "pgsluice.pb-c.h"

namespace pgsluice {
namespace {

void expect(bool holds) {
  if (!holds) [[unlikely]] {
    throw Error(ErrorKind::permanent, "the plugin sent a malformed batch",
                "Check that the extension and the shipper come from the same release.");
  }
}

Column column_of(const Pgsluice__Column& wire) {
  Column column;
  column.name = wire.name;
  column.type_name = wire.type_name != nullptr ? wire.type_name : "";
  column.not_null = wire.not_null != 0;
  column.type = wire.has_element_oid != 0 ? Type::array : type_of(wire.type_oid);
  column.element_type = type_of(wire.element_oid);
  column.type_oid = wire.type_oid;
  column.type_modifier = wire.type_modifier;
  column.element_oid = wire.element_oid;
  if (wire.has_element_delimiter != 0)
    column.element_delimiter = static_cast<char>(wire.element_delimiter);
  if (wire.has_money_scale != 0) column.money_scale = wire.money_scale;
  expect(is_binary(column.type) == (wire.format == PGSLUICE__FORMAT__FORMAT_BINARY));
  expect(column.money_scale <= 10);
  return column;
}

std::unique_ptr<Table> table_of(const Pgsluice__Table& wire) {
  auto table = std::make_unique<Table>();
  table->oid = wire.oid;
  table->name = {wire.schema, wire.name};
  if (wire.partition != nullptr) table->partition = wire.partition;
  for (const Pgsluice__Column* column : std::span(wire.columns, wire.n_columns)) {
    table->columns.push_back(column_of(*column));
  }
  for (const uint32_t column : std::span(wire.key, wire.n_key)) {
    expect(column < wire.n_columns);
    table->key.push_back(column);
  }
  if (wire.n_excluded_key_columns > 0) {
    table->excluded_key_column = wire.excluded_key_columns[0];
  }
  if (wire.hint_problem != nullptr) table->hint_problem = wire.hint_problem;
  return table;
}

}  // namespace

class BatchReader::State {
 public:
  const Batch& read(std::string_view message) {
    if (wire_) forget_retired_tables();
    wire_.reset(pgsluice__batch__unpack(nullptr, message.size(),
                                        reinterpret_cast<const uint8_t*>(message.data())));
    expect(wire_ != nullptr);
    for (const Pgsluice__Table* table : std::span(wire_->tables, wire_->n_tables)) {
      expect(tables_.emplace(table->id, table_of(*table)).second);
    }
    read_values();
    read_transactions();
    batch_ = {transactions_, std::nullopt, wire_->caught_up != 0, wire_->filtered_changes};
    if (wire_->has_progress_lsn != 0) batch_.progress = wire_->progress_lsn;
    return batch_;
  }

 private:
  // One of a batch's arrays, consumed from the front.
  template <class T>
  class Cursor {
   public:
    Cursor(const T* items, size_t count) : next_(items), left_(count) {}

    const T* take(size_t count) {
      expect(count <= left_);
      left_ -= count;
      return std::exchange(next_, next_ + count);
    }
    T take() { return *take(1); }

   private:
    const T* next_;
    size_t left_;
  };

  static void free_batch(Pgsluice__Batch* batch) { pgsluice__batch__free_unpacked(batch, nullptr); }

  struct Cursors {
    Cursor<uint32_t> hashes;
    Cursor<uint64_t> partition_hashes;
    size_t next_value = 0;
  };

  void forget_retired_tables() {
    for (const uint32_t id : std::span(wire_->retired_table_ids, wire_->n_retired_table_ids)) {
      tables_.erase(id);
    }
    last_table_ = nullptr;
  }

  void read_values() {
    constexpr std::array absent{Value::State::null, Value::State::unchanged,
                                Value::State::unlogged};
    Cursor<char> bytes(reinterpret_cast<const char*>(wire_->values.data), wire_->values.len);
    values_.resize(wire_->n_value_codes);
    for (size_t i = 0; i < values_.size(); ++i) {
      const uint32_t code = wire_->value_codes[i];
      const size_t size = code - PGSLUICE__VALUE_CODE__VALUE_BYTES;
      values_[i] = code < absent.size() ? Value{{}, absent[code]} : Value{{bytes.take(size), size}};
    }
    for (const uint32_t i : std::span(wire_->unconverted_values, wire_->n_unconverted_values)) {
      expect(i < values_.size());
      values_[i].state = Value::State::unconverted;
    }
  }

  void read_transactions() {
    const Pgsluice__Batch& wire = *wire_;
    const size_t count = wire.n_commit_lsns;
    expect(wire.n_commit_times == count && wire.n_xids == count && wire.n_change_counts == count);
    expect(wire.n_flags == wire.n_ops && wire.n_table_ids == wire.n_ops &&
           wire.n_lsns == wire.n_ops && wire.n_lsn_indexes == wire.n_ops);
    // With room for all, pointers into these stay valid as they fill.
    transactions_.clear();
    transactions_.reserve(count);
    changes_.clear();
    changes_.reserve(wire.n_ops);
    rows_.clear();
    rows_.reserve(2 * wire.n_ops);

    Cursors cursors{{wire.hashes, wire.n_hashes}, {wire.partition_hashes, wire.n_partition_hashes}};
    size_t next = 0;
    for (size_t i = 0; i < count; ++i) {
      Transaction& transaction = transactions_.emplace_back();
      transaction.commit = {wire.commit_lsns[i], wire.xids[i], wire.commit_times[i]};
      const size_t first = changes_.size();
      expect(wire.change_counts[i] <= wire.n_ops - next);
      for (const size_t end = next + wire.change_counts[i]; next < end; ++next) {
        read_change(next, transaction.commit, cursors);
      }
      transaction.changes = std::span(changes_).subspan(first);
    }
    expect(next == wire.n_ops && cursors.next_value == values_.size());
  }

  void read_change(size_t i, const Commit& commit, Cursors& cursors) {
    const uint32_t flags = wire_->flags[i];
    const uint32_t op = wire_->ops[i];
    expect(op <= PGSLUICE__OP__DELETE || op == PGSLUICE__OP__TRUNCATE ||
           op == PGSLUICE__OP__MESSAGE);
    Change& change = changes_.emplace_back();

    change.too_large = (flags & PGSLUICE__CHANGE_FLAG__CHANGE_TOO_LARGE) != 0;

    change.commit = &commit;
    change.position = {commit.lsn, wire_->lsns[i], wire_->lsn_indexes[i]};
    if (op == PGSLUICE__OP__MESSAGE) [[unlikely]] {
      change.op = Op::message;
      change.table = &messages_;
      if (!change.too_large)
        change.after = read_row(PGSLUICE__CHANGE_FLAG__CHANGE_HAS_OLD_ROW, messages_, cursors);
      return;
    }
    change.op = op == PGSLUICE__OP__TRUNCATE ? Op::truncate : static_cast<Op>(op);
    change.table = &table(wire_->table_ids[i]);
    // Each flag of the new row is the next bit after the old row's.
    change.before = read_row(flags, *change.table, cursors);
    change.after = read_row(flags >> 1U, *change.table, cursors);
    expect(change.after != nullptr || change.op >= Op::remove || change.too_large);
  }

  const Row* read_row(uint32_t flags, const Table& table, Cursors& cursors) {
    if ((flags & PGSLUICE__CHANGE_FLAG__CHANGE_HAS_OLD_ROW) == 0) return nullptr;
    const size_t count = table.columns.size();
    expect(count <= values_.size() - cursors.next_value);
    const std::span values = std::span(values_).subspan(cursors.next_value, count);
    cursors.next_value += count;

    Row& row = rows_.emplace_back();
    row.values = values;
    if ((flags & PGSLUICE__CHANGE_FLAG__CHANGE_HAS_OLD_HASH) != 0) row.hash = cursors.hashes.take();
    if ((flags & PGSLUICE__CHANGE_FLAG__CHANGE_HAS_OLD_PARTITION_HASH) != 0) {
      row.partition_hash = cursors.partition_hashes.take();
    }
    return &row;
  }

  const Table& table(uint32_t id) {
    if (last_table_ == nullptr || id != last_table_id_) {
      const auto found = tables_.find(id);
      expect(found != tables_.end());
      last_table_ = found->second.get();
      last_table_id_ = id;
    }
    return *last_table_;
  }

  Handle<Pgsluice__Batch, free_batch> wire_;
  std::unordered_map<uint32_t, std::unique_ptr<Table>> tables_;
  Table messages_ = message_table().variant();
  const Table* last_table_ = nullptr;
  uint32_t last_table_id_ = 0;
  std::vector<Value> values_;
  std::vector<Row> rows_;
  std::vector<Change> changes_;
  std::vector<Transaction> transactions_;
  Batch batch_;
};

BatchReader::BatchReader() : state_(std::make_unique<State>()) {}
BatchReader::~BatchReader() = default;

const Batch& BatchReader::read(std::string_view message) { return state_->read(message); }

}  // namespace pgsluice
