// The stored formats. The files beside this one never change: every later build must read them.

#include <nlohmann/json.hpp>

#include "base/file.h"
#include "base/text.h"
#include "checkpoint/entries.h"
#include "checks.h"

namespace pgsluice::test {
namespace {

using Json = nlohmann::json;

SourceId source() { return {17'412'345'678'901'234'567U, "pgsluice"}; }
constexpr Position position{0x16'B374'D848, 0x16'B374'D000, 41};

std::vector<std::string> lines_of(const std::string& fixture) {
  const std::string text = read_text_file(PROJECT_FOLDER "/tests/unit/formats/" + fixture);
  std::vector<std::string> lines;
  for (std::string_view rest = text; !rest.empty();) lines.emplace_back(take_until(rest, '\n'));
  return lines;
}

Entries entries_of(const std::string& fixture) {
  Entries entries;
  for (std::string_view line : lines_of(fixture)) {
    const std::string_view name = take_until(line, '\t');
    entries.emplace(name, line);
  }
  return entries;
}

Entries with_member(const std::string& entry, const std::string& member, const Json& value) {
  Entries entries = entries_of("version_1/streaming.tsv");
  Json json = Json::parse(entries.at(entry));
  json[member] = value;
  entries[entry] = json.dump();
  return entries;
}

TEST_CASE("formats: a version 1 checkpoint of a running stream is read") {
  Checkpoint expected;
  expected.head.source = source();
  expected.head.timeline = 3;
  expected.head.epoch = 12;
  expected.head.mark = Mark{position, {position.commit_lsn, 4'000'000'001, 1'700'000'000'123'457}};
  expected.head.read_back = true;
  expected.read_from = {{"audit", {}}, {"shop.public.orders", {9'007'199'254'740'993, 0, 17}}};
  TableMemory& orders = expected.tables[{"public", "orders"}];
  orders.topics = {"audit", "shop.public.orders"};
  orders.shape = "5d41402abc4b2a76";
  orders.shape_position = {0x16'B300'0100, 0x16'B300'0028, 0};
  expected.tables[{"we\"ird.schema", "注文"}] = {};
  CHECK(decode(entries_of("version_1/streaming.tsv")) == expected);
}

TEST_CASE("formats: version 1 checkpoints before the slot exists, and after a stop, are read") {
  Checkpoint expected;
  CheckpointHead& head = expected.head;
  head.source = source();
  head.timeline = 1;
  CHECK(decode(entries_of("version_1/creating_slot.tsv")) == expected);

  head.epoch = 2;
  head.mark = Mark::starting_at(0x1A2'B3C4);
  head.from_standby = head.transactional = head.diverged = true;
  head.stuck = Position{0x1A2'C000, 0x1A2'BF00, 2};
  head.skip = Position{0x1A2'C000, 0x1A2'BF00, 1};
  CHECK(decode(entries_of("version_1/stopped.tsv")) == expected);
}

TEST_CASE("formats: a version 1 checkpoint with copies in each state is read") {
  Checkpoint read = decode(entries_of("version_1/copying.tsv")).value_or(Checkpoint());
  CHECK(read.head.newest_oid == 4'000'000'000);
  CHECK(read.head.table_filter == "9f86d081884c7d65");
  const auto copy_of = [&](const char* table) { return read.tables[{"public", table}].copy; };

  Copy pending;
  pending.table_oid = 16500;
  pending.where = "name <> 'it''s'";
  CHECK(copy_of("users") == pending);

  const std::string order = R"(16400.2 text COLLATE "C";16400.1 bigint;)";
  Copy running;
  running.state = Copy::State::running;
  running.table_oid = 16400;
  running.initial = true;
  running.only = {16410, 16420};
  running.attached = {16405, 16410, 16420};
  running.id = "12.1";
  running.rows = 5'000'000'000;
  running.after = {16410, order, {"注文", "42"}};
  running.through = CopyCursor{16410, order, {"\3761", "7"}};
  CHECK(copy_of("orders") == running);

  Copy done;
  done.state = Copy::State::done;
  done.table_oid = 4'000'000'000;
  done.keyed = false;
  done.initial = true;
  done.id = "11.2";
  done.rows = 7;
  done.until = 0x16'B374'E000;
  done.covers.emplace("4294967290:4294967299:4294967290,4294967297");
  CHECK(copy_of("log") == done);
}

TEST_CASE("formats: what is written as version 1 has all that a reader of version 1 needs") {
  for (const std::string name : {"streaming", "creating_slot", "stopped", "copying"}) {
    const Entries stored = entries_of("version_1/" + name + ".tsv");
    const Entries written = encode(decode(stored).value_or(Checkpoint()));
    for (const auto& entry : stored) {
      const Json old = Json::parse(entry.second);
      const Json now = Json::parse(written.at(entry.first));
      for (const Json& difference : Json::diff(old, now)) {
        CHECK_MESSAGE((old.is_object() && difference.at("op") == "add"), difference.dump());
      }
    }
    CHECK(decode(written) == decode(stored));
  }
}

TEST_CASE("formats: members and entries that a later build adds are ignored") {
  Entries entries = with_member("head", "novelty", {1, 2});
  entries["novelty"] = "not JSON";
  CHECK(decode(entries) == decode(entries_of("version_1/streaming.tsv")));
}

TEST_CASE("formats: a checkpoint that is too new is refused, whatever else it holds") {
  const Entries entries{{"head", R"({"version":1000})"}, {"offsets:t", "a new form"}};
  const std::string message = refusal(ErrorKind::permanent, [&] { decode(entries); });
  CHECK_HAS(message, "has format 1000");
  CHECK_HAS(message, "newer pgsluice");
}

TEST_CASE("formats: a damaged entry is named") {
  const auto check_named = [](const Entries& entries, const std::string& name) {
    CHECK_HAS(refusal(ErrorKind::permanent, [&] { decode(entries); }), name + "\" is damaged");
  };
  const Entries whole = entries_of("version_1/streaming.tsv");
  for (const auto& [name, text] : whole) {
    for (const std::string& damaged :
         {text.substr(0, text.size() - 1), std::string(), std::string("7")}) {
      Entries entries = whole;
      entries[name] = damaged;
      check_named(entries, name);
    }
  }
  check_named(with_member("head", "position", "16/B374D848"), "head");
  check_named(with_member("head", "system_id", "-1"), "head");
  check_named(with_member("head", "witness", nullptr), "head");
  const std::string table = R"(about:["public","orders"])";
  check_named(with_member(table, "shape_position", "junk"), table);
  const Json copy = Json::parse(entries_of("version_1/copying.tsv").at(table)).at("copy");
  for (const char* member : {"state", "only", "after", "through", "until", "covers"}) {
    Json damaged = copy;
    damaged[member] = "junk";
    check_named(with_member(table, "copy", damaged), table);
  }
}

TEST_CASE("formats: entries without a head are no checkpoint") {
  Entries entries = entries_of("version_1/streaming.tsv");
  entries.erase("head");
  CHECK_FALSE(decode(entries).has_value());
}

TEST_CASE("formats: in the topic, the last head of the highest epoch counts") {
  const auto head_of = [](uint64_t epoch, Lsn lsn) {
    CheckpointHead head;
    head.epoch = epoch;
    head.mark = Mark::starting_at(lsn);
    return head_entry(head);
  };
  Entries entries;
  for (const Entry& entry : {head_of(9, 100), head_of(10, 50), head_of(10, 60), head_of(9, 200)}) {
    add_from_log(entries, entry);
  }
  CHECK(entries == Entries{head_of(10, 60)});
}

TEST_CASE("formats: version 1 identities are read, and written the same") {
  const IdentityFormat format(source());
  const std::vector<std::string> headers = lines_of("version_1/identities.txt");
  uint32_t ordinal = 0;
  for (const Output output : {Output::schema, Output::row, Output::tombstone, Output::new_key,
                              Output::truncate, Output::dead_letter}) {
    Identity identity;
    identity.position = position;
    identity.output = output;
    identity.ordinal = ordinal;
    Buffer written;
    format.append(written, identity);
    CHECK(written.view() == headers.at(ordinal));
    CHECK(format.parse(headers.at(ordinal++)) == identity);
  }
}

TEST_CASE("formats: version 1 identities of copied rows are read, and written the same") {
  const IdentityFormat format(source());
  const std::vector<std::string> headers = lines_of("version_1/copied_identities.txt");
  size_t line = 0;
  for (const std::string_view row : {R"({"id":"a;b"})", "5d41402abc4b2a76", "#41", "public.log"}) {
    const Identity identity{
        {}, row == "public.log" ? Output::truncate : Output::row, 0, "12.1", row};
    Buffer written;
    format.append(written, identity);
    CHECK(written.view() == headers.at(line));
    CHECK(format.parse(headers.at(line++)) == identity);
  }
}

TEST_CASE("formats: an identity that is too new is refused only if it is this slot's") {
  const IdentityFormat format(source());
  CHECK_HAS(
      refusal(ErrorKind::permanent, [&] { format.parse("1000;17412345678901234567;pgsluice;?"); }),
      "identity format 1000");
  for (const char* foreign :
       {"", "junk", "1000;1;pgsluice;?", "1;17412345678901234567;pgsluice2;0/1:0/1:0;r0",
        "1;17412345678901234567;pgsluice;0/1:0/1;r0", "1;17412345678901234567;pgsluice;0/1:0/1:0;",
        "1;17412345678901234567;pgsluice;0/1:0/1:0;r",
        "1;17412345678901234567;pgsluice;0/1:0/1:0;?0"}) {
    CHECK_FALSE_MESSAGE(format.parse(foreign).has_value(), std::string(foreign));
  }
}

}  // namespace
}  // namespace pgsluice::test
