// The reader of the batch protocol, on input that a working plugin never sends.

#include "source/plugin/batch_reader.h"

#include "batch_bytes.h"
#include "checks.h"
#include "dice.h"

namespace pgsluice::test {
namespace {

using namespace std::string_literals;
using namespace batch_bytes;

void check_malformed(BatchReader& reader, const Fields& fields) {
  CHECK_HAS(refusal(ErrorKind::permanent, [&] { reader.read(packed(fields)); }), "malformed batch");
}

TEST_CASE("batch reader: a description lasts until the end of the batch that retires it") {
  BatchReader reader;
  Fields fields = insert();
  reader.read(packed(fields));
  fields.erase(1);
  fields[2] = "\1";
  const Batch& batch = reader.read(packed(fields));

  REQUIRE(batch.transactions.size() == 1);
  REQUIRE(batch.transactions[0].changes.size() == 1);
  const Change& change = batch.transactions[0].changes[0];
  CHECK(change.table->name.qualified() == "s.t");
  CHECK(*change.commit == Commit{80, 7, 5});
  CHECK(change.position == Position{80, 64, 3});
  CHECK(change.after->values[0].bytes == "hi");
  CHECK(change.after->hash == 42U);
  check_malformed(reader, fields);
}

TEST_CASE("batch reader: arrays that disagree are refused") {
  const std::vector<std::pair<unsigned, std::string>> damage{
      {1, table(1)}, {1, table(0, 1)}, {3, ""},   {4, ""},    {5, ""},    {6, "\2"},
      {6, "\0"s},    {7, "\3"},        {8, ""},   {8, "\0"s}, {8, "\13"}, {8, "\52"},
      {9, "\2"},     {10, ""},         {11, ""},  {12, ""},   {14, ""},   {14, "\6"},
      {14, "\5\0"s}, {15, "h"},        {16, "\1"}};
  for (const auto& one : damage) {
    CAPTURE(one.first);
    Fields fields = insert();
    fields[one.first] = one.second;
    BatchReader reader;
    check_malformed(reader, fields);
  }
}

TEST_CASE("batch reader: random damage gives an error or whole rows, never a crash") {
  Dice dice(5);
  int refused = 0;
  int rows = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string message = packed(insert());
    for (size_t left = 1 + dice.below(3); left > 0; --left) {
      message[dice.below(message.size())] = static_cast<char>(dice.below(dice.one_in(2) ? 8 : 256));
    }
    if (dice.one_in(5)) message.resize(dice.below(message.size()));
    try {
      BatchReader reader;
      for (const Transaction& transaction : reader.read(message).transactions) {
        for (const Change& change : transaction.changes) {
          if (change.row() == nullptr) continue;
          REQUIRE(change.row()->values.size() == change.table->columns.size());
          ++rows;
        }
      }
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 1000);
  CHECK(rows > 1000);
}

}  // namespace
}  // namespace pgsluice::test
