// What the server sends: the plugin's batches, pgoutput's messages and rows of binary COPY.
#include "../unit/batch_bytes.h"
#include "base/byte_reader.h"
#include "encode/readable_json.h"
#include "source/pgoutput/message_reader.h"
#include "source/plugin/batch_reader.h"
#include "source/snapshot/copied_chunk.h"
#include "target.h"

namespace pgsluice::fuzz {
namespace {

using namespace std::string_literals;

template <class Number>
std::string big_endian(Number number) {
  Buffer out;
  append_big_endian(out, number);
  return std::string(out.view());
}

// An input is several messages, each after its size in one byte.
std::string sized(const std::string& message) {
  return static_cast<char>(message.size()) + message;
}

template <class Read>
void for_each_message(std::string_view input, const Read& read) {
  for (ByteReader reader(input); !reader.rest().empty();) {
    // In a block of its own, a read past its end is seen.
    const std::string_view message = reader.bytes(reader.number<uint8_t>());
    const std::vector<char> alone(message.begin(), message.end());
    read(std::string_view(alone.data(), alone.size()));
  }
}

// Follows every pointer, as the pipeline would.
void consume(const Batch& batch) {
  ReadableJson json;
  Buffer out;
  for (const Transaction& transaction : batch.transactions) {
    for (const Change& change : transaction.changes) {
      require(*change.commit == transaction.commit, "a change has its transaction's commit");
      changes_key(change);
      for (const Row* row : {change.before, change.after}) {
        if (row == nullptr) continue;
        require(row->values.size() == change.table->columns.size(), "a row has its columns");
        for (size_t i = 0; i < row->values.size(); ++i) {
          if (row->values[i].known()) json.append(out, change.table->columns[i], row->values[i]);
        }
      }
    }
  }
}

Relation relation_of(const RelationMessage& message) {
  Relation relation{message.name.schema != "excluded", {}, {}};
  Shape& shape = relation.shape;
  shape.table = std::make_shared<Table>();
  for (size_t position = 0; position < message.columns.size(); ++position) {
    const PastColumn& column = message.columns[position];
    if (column.name == "x") continue;
    if (column.in_identity) {
      shape.table->key.push_back(shape.columns.size());
      shape.hashed.push_back(shape.columns.size());
      shape.partition_key.push_back({shape.columns.size(), "", true});
    }
    shape.table->columns.push_back({column.name, type_of(column.type_oid), ""});
    shape.columns.push_back({position, ""});
    relation.logged.push_back(column.in_identity);
  }
  return relation;
}

}  // namespace

Target batch() {
  return {[](std::string_view input) {
            BatchReader reader;
            for_each_message(input, [&](std::string_view bytes) { consume(reader.read(bytes)); });
          },
          {sized(test::batch_bytes::packed(test::batch_bytes::insert()))}};
}

Target pgoutput() {
  const std::string table = big_endian(uint32_t{1});
  const std::string lsn = big_endian(uint64_t{9});
  const std::string row = "\0\2t\0\0\0\0017t\0\0\0\2hi"s;
  return {[](std::string_view input) {
            MessageReader reader(relation_of);
            reader.begin_batch();
            for_each_message(input, [&](std::string_view bytes) {
              if (!bytes.empty()) return reader.add(bytes, bytes.size());
              consume(reader.end_batch());
              reader.begin_batch();
            });
            consume(reader.end_batch());
          },
          {sized("B" + lsn + lsn + table) +
           sized("R" + table + "s\0t\0d\0\2\1id\0\0\0\0\x17\0\0\0\0\0v\0\0\0\0\x19\0\0\0\0"s) +
           sized("I" + table + "N" + row) + sized("U" + table + "K" + row + "N" + row) + sized("") +
           sized("D" + table + "O" + row) + sized("T" + table + '\0' + table) +
           sized("M\1" + lsn + "p\0\0\0\0\1c"s) + sized("C\0"s + lsn + lsn + lsn)}};
}

Target copy() {
  return {[](std::string_view input) {
            std::vector<Value> fields;
            parse_copy_row(input, fields);
            size_t size = 2;
            for (const Value& field : fields) size += 4 + std::string(field.bytes).size();
            require(size <= input.size(), "the fields lie within the row");
          },
          {"\0\2\0\0\0\2hi\xff\xff\xff\xff"s}};
}

}  // namespace pgsluice::fuzz
