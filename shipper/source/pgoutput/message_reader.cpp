#include "source/pgoutput/message_reader.h"

#include <algorithm>

#include "model/values.h"

namespace pgsluice {
namespace {

constexpr int64_t us_from_1970_to_2000 = 946'684'800'000'000;

const Table* table_if_included(const Relation& relation) {
  return relation.included ? relation.shape.table.get() : nullptr;
}

}  // namespace

template <class T>
std::span<T> MessageReader::make(size_t count) {
  T* items = std::pmr::polymorphic_allocator<T>(&arena_).allocate(count);
  std::uninitialized_default_construct_n(items, count);
  return {items, count};
}

std::string_view MessageReader::keep(std::string_view bytes) {
  const std::span<char> kept = make<char>(bytes.size());
  std::copy(bytes.begin(), bytes.end(), kept.begin());
  return {kept.data(), kept.size()};
}

void MessageReader::begin_batch() {
  arena_.release();
  replaced_.clear();
  changes_.clear();
  first_changes_.clear();
  transactions_.clear();
  kept_commit_ = nullptr;
  batch_ = Batch();
}

const Batch& MessageReader::end_batch() {
  first_changes_.push_back(changes_.size());
  for (size_t i = 0; i < transactions_.size(); ++i) {
    transactions_[i].changes =
        std::span(changes_).subspan(first_changes_[i], first_changes_[i + 1] - first_changes_[i]);
  }
  batch_.transactions = transactions_;
  return batch_;
}

// The server sends one when it is about to wait for WAL, having sent every commit before it.
void MessageReader::add_keepalive(Lsn lsn) {
  if (commit_) return;
  batch_.progress = std::max(lsn, batch_.progress.value_or(0));
  batch_.caught_up = true;
}

void MessageReader::add(std::string_view message, Lsn lsn) {
  batch_.caught_up = false;
  ByteReader reader(keep(message));
  switch (reader.number<char>()) {
    case 'B':
      commit_.emplace().lsn = reader.number<Lsn>();
      commit_->time_us = static_cast<int64_t>(reader.number<uint64_t>() + us_from_1970_to_2000);
      commit_->xid = reader.number<uint32_t>();
      position_ = Position::progress(commit_->lsn);
      kept_commit_ = nullptr;
      break;
    case 'C':
      reader.bytes(1 + sizeof(Lsn));
      batch_.progress = reader.number<Lsn>();
      commit_.reset();
      break;
    case 'R':
      return read_relation(reader);
    case 'I':
      return read_row_change(Op::insert, reader, lsn);
    case 'U':
      return read_row_change(Op::update, reader, lsn);
    case 'D':
      return read_row_change(Op::remove, reader, lsn);
    case 'M':
      return read_logical_message(reader);
    case 'T': {
      auto count = reader.number<uint32_t>();
      for (reader.bytes(1); count > 0; --count)
        add_change(Op::truncate, table_if_included(relation_of(reader.number<uint32_t>())), lsn);
      break;
    }
    default:
      ensure(message.front() == 'Y' || message.front() == 'O', "pgoutput sends what was asked for");
  }
}

void MessageReader::read_relation(ByteReader& reader) {
  RelationMessage message;
  message.oid = reader.number<uint32_t>();
  message.name.schema = reader.text();
  message.name.name = reader.text();
  message.replica_identity = reader.number<char>();
  for (auto count = reader.number<uint16_t>(); count > 0; --count) {
    PastColumn& column = message.columns.emplace_back();
    column.in_identity = (reader.number<uint8_t>() & 1U) != 0;
    column.name = reader.text();
    column.type_oid = reader.number<uint32_t>();
    column.type_modifier = reader.number<int32_t>();
  }
  Known& known = known_[message.oid];
  // The same message can hide a new primary key or a new partition, unless it has the key itself.
  const bool tells_all = message.replica_identity != 'f' &&
                         std::any_of(message.columns.begin(), message.columns.end(),
                                     [](const PastColumn& c) { return c.in_identity; });
  if (tells_all && known.message == message) return;
  if (known.relation) replaced_.push_back(known.relation->shape.table);
  known = {std::move(message), std::nullopt};
}

const Relation& MessageReader::relation_of(uint32_t oid) {
  const auto found = known_.find(oid);
  ensure(found != known_.end(), "a table is described before its changes");
  std::optional<Relation>& relation = found->second.relation;
  return relation ? *relation : relation.emplace(describe_(found->second.message));
}

void MessageReader::read_logical_message(ByteReader& reader) {
  const bool transactional = (reader.number<uint8_t>() & 1U) != 0;
  const auto end = reader.number<Lsn>();
  const std::span<Value> values = make<Value>(2);
  values[0].bytes = reader.text();
  if (!is_utf8(values[0].bytes)) values[0].state = Value::State::unconverted;
  values[1].bytes = reader.bytes(reader.number<uint32_t>());
  Row& row = make<Row>(1).front();
  row.values = values;
  if (!transactional) {
    commit_ = Commit{end - 1};
    kept_commit_ = nullptr;
  }
  Change& change = *add_change(Op::message, &messages_, end);
  change.after = &row;
  if (transactional) return;
  change.position = Position::progress(end - 1);
  commit_.reset();
}

Change* MessageReader::add_change(Op op, const Table* included, Lsn lsn) {
  ensure(commit_.has_value(), "a change is inside a transaction");
  if (kept_commit_ == nullptr) {
    kept_commit_ = &(make<Commit>(1).front() = commit_.value_or(Commit()));
    transactions_.push_back({*kept_commit_, {}});
    first_changes_.push_back(changes_.size());
  }
  position_.index = lsn == position_.lsn ? position_.index + 1 : 0;
  position_.lsn = lsn;
  if (included == nullptr) {
    ++batch_.filtered_changes;
    return nullptr;
  }
  Change& change = changes_.emplace_back();
  change.op = op;
  change.table = included;
  change.commit = kept_commit_;
  change.position = position_;
  return &change;
}

void MessageReader::read_row_change(Op op, ByteReader& reader, Lsn lsn) {
  const Relation& relation = relation_of(reader.number<uint32_t>());
  Change* change = add_change(op, table_if_included(relation), lsn);
  if (change == nullptr) return;
  Tuple old;
  if (reader.number<char>() != 'N') {
    old = read_tuple(reader, relation, true);
    change->before = row_of(old, relation.shape);
    if (op == Op::remove) return;
    reader.bytes(1);
  }
  const Tuple tuple = read_tuple(reader, relation, false);
  for (size_t i = 0; i < old.values.size(); ++i) {
    if (tuple.values[i].state != Value::State::unchanged || !old.values[i].known()) continue;
    tuple.values[i] = old.values[i];
    tuple.texts[i] = old.texts[i];
  }
  change->after = row_of(tuple, relation.shape);
}

MessageReader::Tuple MessageReader::read_tuple(ByteReader& reader, const Relation& relation,
                                               bool old) {
  const Shape& shape = relation.shape;
  const Tuple tuple{make<Value>(shape.columns.size()),
                    make<std::string_view>(shape.columns.size())};
  const auto count = reader.number<uint16_t>();
  size_t next = 0;
  for (size_t position = 0; position < count; ++position) {
    const auto kind = reader.number<char>();
    const std::string_view text = kind == 't' ? reader.bytes(reader.number<uint32_t>()) : "";
    if (next == shape.columns.size() || shape.columns[next].position != position) continue;
    tuple.texts[next] = text;
    if (kind == 't') {
      tuple.values[next] = convert(text, shape.table->columns[next], shape.columns[next]);
      if (shape.raw_text && !is_utf8(text)) tuple.values[next].state = Value::State::unconverted;
    } else if (kind == 'u') {
      tuple.values[next].state = Value::State::unchanged;
    } else {
      tuple.values[next].state =
          old && !relation.logged[next] ? Value::State::unlogged : Value::State::null;
    }
    ++next;
  }
  ensure(next == shape.columns.size(), "a row has its table's columns");
  return tuple;
}

Value MessageReader::convert(std::string_view text, const Column& column,
                             const Shape::Facts& facts) {
  if (!is_binary(column.type)) return {text};
  scratch_.clear();
  if (column.type == Type::real && facts.base_type == "real") {
    append_big_endian(scratch_, number_in<float>(text));
  } else {
    append_from_text(scratch_, column.type, text);
  }
  return {keep(scratch_.view())};
}

const Row* MessageReader::row_of(const Tuple& tuple, const Shape& shape) {
  Row& row = make<Row>(1).front();
  row.values = tuple.values;
  add_hints(row, shape, tuple.texts, scratch_);
  return &row;
}

}  // namespace pgsluice
