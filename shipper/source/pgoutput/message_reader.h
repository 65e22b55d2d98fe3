// Gathers messages of pgoutput's protocol, version 1 with values as text, into batches.
#pragma once

#include <functional>
#include <memory>
#include <memory_resource>
#include <optional>
#include <unordered_map>

#include "base/byte_reader.h"
#include "source/pgoutput/relation.h"

namespace pgsluice {

class MessageReader {
 public:
  using Describe = std::function<Relation(const RelationMessage&)>;

  explicit MessageReader(Describe describe) : describe_(std::move(describe)) {}

  // Ends the life of the last batch.
  void begin_batch();
  // Throws if the message is malformed.
  void add(std::string_view message, Lsn lsn);
  void add_keepalive(Lsn lsn);
  const Batch& end_batch();

 private:
  struct Known {
    RelationMessage message;
    std::optional<Relation> relation;  // Made for the first change, which may never come.
  };

  struct Tuple {
    std::span<Value> values;
    std::span<std::string_view> texts;
  };

  void read_relation(ByteReader& reader);
  void read_row_change(Op op, ByteReader& reader, Lsn lsn);
  void read_logical_message(ByteReader& reader);
  const Relation& relation_of(uint32_t oid);
  Change* add_change(Op op, const Table* included, Lsn lsn);
  Tuple read_tuple(ByteReader& reader, const Relation& relation, bool old);
  Value convert(std::string_view text, const Column& column, const Shape::Facts& facts);
  const Row* row_of(const Tuple& tuple, const Shape& shape);
  template <class T>
  std::span<T> make(size_t count);
  std::string_view keep(std::string_view bytes);

  Describe describe_;
  Table messages_ = message_table().variant();
  std::unordered_map<uint32_t, Known> known_;
  std::vector<std::shared_ptr<Table>> replaced_;  // This batch's changes may still point to them.
  std::optional<Commit> commit_;
  const Commit* kept_commit_ = nullptr;  // Once it has a change in this batch.
  Position position_;
  std::vector<char> arena_start_ = std::vector<char>(size_t{512} << 10U);
  std::pmr::monotonic_buffer_resource arena_{arena_start_.data(), arena_start_.size()};
  Buffer scratch_;
  std::vector<Change> changes_;
  std::vector<size_t> first_changes_;
  std::vector<Transaction> transactions_;
  Batch batch_;
};

}  // namespace pgsluice
