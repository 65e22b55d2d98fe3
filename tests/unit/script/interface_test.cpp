// What a script is given, and what it may return.

#include <unistd.h>

#include "base/file.h"
#include "base/handle.h"
#include "base/log.h"
#include "script/scripted.h"
#include "temporary_folder.h"

namespace pgsluice::test {
namespace {

using State = Value::State;

Fields key_only() { return {{"id", Type::integer, "7"}, {"v", Type::text, "", State::unlogged}}; }

template <class Action>
std::string log_of(const Action& action) {
  const TemporaryFolder folder;
  const std::string path = folder.write("log", "");
  const Handle<FILE, std::fclose> file(std::fopen(path.c_str(), "w"));
  const int original = dup(STDERR_FILENO);
  dup2(fileno(file.get()), STDERR_FILENO);
  log::set_level(log::Level::info);
  action();
  log::set_level(log::Level::error);
  dup2(original, STDERR_FILENO);
  close(original);
  return read_text_file(path);
}

TEST_CASE_FIXTURE(Scripted, "script: Process gets the operation, the table and the row") {
  const Fields row{{"id", Type::integer, "1"}, {"v", Type::text, "new"}};
  const Fields old{{"id", Type::integer, "1"}, {"v", Type::text, "old"}};
  const std::string all = "op .. ' ' .. name .. ' ' .. fields.v";
  CHECK(evaluate(all, {"a", Op::insert, row}) == "0 public.a new");
  CHECK(evaluate(all, {"b", Op::update, row, old}) == "1 public.b new");
  CHECK(evaluate(all, {"c", Op::remove, old}) == "2 public.c old");
  CHECK(evaluate("meta.old.v", {"b", Op::update, row, old}) == "old");
  CHECK(evaluate("meta.old", {"b", Op::update, row}) == "nil");
}

TEST_CASE_FIXTURE(Scripted, "script: each type arrives in its documented form") {
  const std::vector<std::pair<Field, std::string>> cases{
      {{"c", Type::text, ""}, "string "},
      {{"c", Type::text, "", State::null}, "nil nil"},
      {{"c", Type::boolean, "f"}, "boolean false"},
      {{"c", Type::integer, "-99999999999999"}, "number -99999999999999"},
      {{"c", Type::integer, "100000000000000"}, "cdata 100000000000000"},
      {{"c", Type::oid, "4294967295"}, "number 4294967295"},
      {{"c", Type::real, "0.1"}, "number 0.1"},
      {{"c", Type::json, R"({"a": 1.50})"}, R"(string {"a": 1.50})"},
      {{"c", Type::array, "{1,NULL}"}, "string {1,NULL}"},
      {{"c", Type::bytea, "\\x6869"}, "string hi"},
      {{"c", Type::money, "-$1,000.05"}, "string -1000.05"},
      {{"c", Type::date, "2024-02-29"}, "string 2024-02-29"},
      {{"c", Type::timestamptz, "2024-02-29 10:00:00+00"}, "string 2024-02-29T10:00:00Z"}};
  for (const auto& [field, shown] : cases) {
    CHECK(evaluate("type(fields.c) .. ' ' .. tostring(fields.c)", {"t", Op::insert, {field}}) ==
          shown);
  }
  CHECK(evaluate("fields.absent") == "nil");
}

TEST_CASE_FIXTURE(Scripted, "script: meta describes the change exactly") {
  CHECK(evaluate("meta.hash") == "4000000007");
  CHECK(evaluate("meta.partition_hash") == "18446744073709551613");
  CHECK(evaluate("meta.partition_hash % 10") == "3");
  CHECK(evaluate("meta.schema .. '/' .. meta.name") == "public/t");
  CHECK(evaluate("meta.lsn") == "8070450532247928833");
  CHECK(evaluate("meta.xid") == "4000000001");
  CHECK(evaluate("meta.commit_time") == "1700000000123457");
  CHECK(evaluate("meta.snapshot") == "false");
  CHECK(evaluate("next(meta.missing)") == "nil");
}

TEST_CASE_FIXTURE(Scripted, "script: Process may leave out meta, or take it as a vararg") {
  load("function Process(op, name, fields, extra) return { [name] = fields.id } end");
  CHECK(process() == "public.t:7");
  load("function Process(...) return { [select(5, ...).name] = 0 } end");
  CHECK(process() == "t:0");
}

TEST_CASE_FIXTURE(Scripted, "script: extra keeps its types and nesting") {
  config.extra = {{"on", true},
                  {"big", INT64_MAX},
                  {"rate", 0.5},
                  {"zone", Extra::Members{{"names", Extra::Members{{"", std::string("eu")}}}}}};
  CHECK(run("return { [extra.zone.names[1]] = 0 }, { a = extra.on, b = extra.big, c = extra.rate "
            "}") == "eu:0 a=true b=9223372036854775807 c=0.5");
}

TEST_CASE_FIXTURE(Scripted, "script: the top level runs once, whatever reconnects") {
  config.body = "n = (n or 0) + Partitions('t') function Process() n = n + 1 return { t = n } end";
  const auto script = load_lua_script(config);
  const SampleChange sample("t", Op::remove, key_only());
  script->start([](std::string_view) { return 10; });
  CHECK(script->process(sample.change).destinations[0].partition == 11);
  script->start([](std::string_view) { return 20; });
  CHECK(script->process(sample.change).destinations[0].partition == 12);
}

TEST_CASE_FIXTURE(Scripted, "script: a reload takes the new file, unless it does not load") {
  const TemporaryFolder folder;
  config.time_limit = Milliseconds(50);
  config.name = folder.write("a.lua", "n = 0 function Process() n = n + 1 return { old = n } end");
  load();
  int calls = 0;
  for (const char* source : {"function Process(", "error('no')", "", "while true do end"}) {
    folder.write("a.lua", source);
    CHECK_HAS(log_of([&] { reload(); }), "not reloaded, so the old script stays");
    CHECK(process() == fmt::format("old:{}", ++calls));
  }
  folder.write("a.lua", "local p = Partitions('t') function Process() return { new = n or p } end");
  partition_count = [](std::string_view) -> int32_t { throw Error(ErrorKind::transient, "down"); };
  CHECK_HAS(refusal(ErrorKind::transient, [&] { reload(); }), "down");
  partition_count = [](std::string_view) { return 9; };
  reconnect();
  CHECK(process() == "new:9");
}

TEST_CASE_FIXTURE(Scripted, "script: Print writes one line to the log") {
  const std::string log = log_of([&] { run("Print('row', fields.id, nil, 2LL^60, 'a\\nb')"); });
  CHECK_HAS(log, "info: script.body: row 7 nil 1152921504606846976 a b\n");
}

TEST_CASE_FIXTURE(Scripted, "script: a column that was not logged is not mistaken for NULL") {
  const SampleChange removed("t", Op::remove, key_only());
  const SampleChange toasted("t", Op::update,
                             {{"id", Type::integer, "7"}, {"v", Type::text, "", State::unchanged}});
  for (const SampleChange* sample : {&removed, &toasted}) {
    config.unlogged = Unlogged::error;
    const std::string message = failure("\nlocal v = fields.v", *sample);
    for (const char* part : {"script.body:2:", "column v", "REPLICA IDENTITY FULL", "meta.missing",
                             R"(script.unlogged = "nil")"}) {
      CHECK_HAS(message, part);
    }
    CHECK(evaluate("meta.missing.v and not meta.missing.id", *sample) == "true");
    config.unlogged = Unlogged::nil;
    CHECK(evaluate("fields.v", *sample) == "nil");
  }
}

TEST_CASE_FIXTURE(Scripted, "script: pairs and next visit the logged columns") {
  const std::string copy = "local c = {} for k, v in {} do c[k] = v end return { t = 0 }, c";
  for (const char* iterator : {"pairs(fields)", "next, fields"}) {
    const std::string body = std::string(copy).replace(copy.rfind("{}"), 2, iterator);
    CHECK(run(body) == R"(t:0 id=7 v="seven")");
    CHECK(run(body, {"t", Op::remove, key_only()}) == "t:0 id=7");
  }
}

TEST_CASE_FIXTURE(Scripted, "script: a row kept from an earlier call is an error to read") {
  load_process("if kept then return { t = kept.id } end kept = fields");
  CHECK(process().empty());
  CHECK_HAS(refusal(ErrorKind::undeliverable, [&] { process(); }), "earlier call");
}

TEST_CASE_FIXTURE(Scripted, "script: a row goes to each returned topic, or is skipped") {
  CHECK(run("return { orders = meta.hash % Partitions('orders'), audit = 0, any = -1 }") ==
        "any:-1 audit:0 orders:5");
  CHECK(run("return { t = meta.partition_hash % 4 }") == "t:1");
  for (const char* skip :
       {"", "return nil", "return false", "return {}", "return nil, { a = 1 }"}) {
    CHECK(run(skip).empty());
  }
}

TEST_CASE_FIXTURE(Scripted, "script: returned fields are added, overwritten, nulled or removed") {
  CHECK(run("return { t = 0 }, { id = 'x', v = REMOVE, a = NULL, b = false, c = 2.5, d = 2^53 }") ==
        R"(t:0 a=null b=false c=2.5 d=9007199254740992 id="x" v=REMOVE)");
  CHECK(run("return { t = 0 }, { a = 0/0, b = -1/0 }") == R"(t:0 a="NaN" b="-Infinity")");
}

TEST_CASE_FIXTURE(Scripted, "script: returning fields itself applies only what was assigned") {
  CHECK(run("return { t = 0 }, fields") == "t:0");
  CHECK(run("fields.v = fields.v:upper() return { t = 0 }, fields") == R"(t:0 v="SEVEN")");
  CHECK(run("fields.v = 'x' fields.v = nil return { t = fields.v or 1 }, fields") ==
        "t:1 v=REMOVE");
}

TEST_CASE_FIXTURE(Scripted, "script: a string keeps its column's form where it is valid") {
  const SampleChange sample("t", Op::insert,
                            {{"id", Type::integer, "1"},
                             {"a", Type::array, "{x,y}"},
                             {"b", Type::bytea, "\\xff"},
                             {"j", Type::json, "[1]"}});
  CHECK(run("return { t = 0 }, { a = fields.a, b = fields.b, j = '[1.50]' }", sample) ==
        R"(t:0 a=["x","y"] b="/w==" j=[1.50])");
  CHECK(run(R"(return { t = 0 }, { a = '{"', j = '[1' })", sample) == R"(t:0 a="{\"" j="[1")");
}

TEST_CASE_FIXTURE(Scripted, "script: 64-bit integers stay exact, also once the JIT has compiled") {
  load_process(
      "local id = fields.id "
      "return { t = id % 2 == 0 and 0 or 1 }, { id = id, key = 'k' .. id .. '', same = "
      "PgHashBytes(id) == PgHashBytes(tostring(id)) }");
  for (const int64_t edge : {INT64_MIN, int64_t{-100'000'000'000'100}, int64_t{99'999'999'999'900},
                             (int64_t{1} << 53) - 100, INT64_MAX - 199}) {
    for (int64_t step = 0; step < 200; ++step) {
      const int64_t id = edge + step;
      REQUIRE(process({"t", Op::insert, {{"id", Type::integer, std::to_string(id)}}}) ==
              fmt::format(R"(t:{1} id={0} key="k{0}" same=true)", id, id & 1));
    }
  }
}

TEST_CASE_FIXTURE(Scripted, "script: the hashes give their published check values") {
  for (const std::string input : {"'123456789'", "123456789", "123456789LL"}) {
    CHECK(evaluate("PgHashBytes(" + input + ")") == "1014187944");
    CHECK(evaluate("Murmur3(" + input + ")") == std::to_string(0xb4fef382));
    CHECK(evaluate("Crc32(" + input + ")") == std::to_string(0x0376e6e7));
  }
  CHECK(evaluate("Murmur3('', 1)") == std::to_string(0x514e28b7));
  CHECK(evaluate("Murmur3('', 0xffffffff)") == std::to_string(0x81f16f39));
  CHECK(evaluate("Murmur3('', bit.bnot(0))") == std::to_string(0x81f16f39));
  CHECK(evaluate("Crc32('6789', Crc32('12345'))") == std::to_string(0x0376e6e7));
}

TEST_CASE_FIXTURE(Scripted, "script: a result of the wrong shape is refused, and named") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"'t'", "a string as its topics"},
      {"true", "a boolean as its topics"},
      {"{ 't' }", "a number as the name of a topic"},
      {"fields", "in place of its topics"},
      {"meta", "in place of its topics"},
      {"{ t = '0' }", "a string as the partition of the topic t"},
      {"{ t = true }", "a boolean as the partition"},
      {"{ t = 0.5 }", "0.5 as the partition"},
      {"{ t = -2 }", "-2 as the partition"},
      {"{ t = 2^31 }", "2147483648 as the partition"},
      {"{ t = 0/0 }", "nan as the partition"},
      {"{ t = 0 }, 'v'", "a string as its fields"},
      {"{ t = 0 }, meta", "in place of its fields"},
      {"{ t = 0 }, { 'v' }", "a number as the name of a field"},
      {"{ t = 0 }, { v = Print }", "a function as the field v"},
      {"{ t = 0 }, { v = 1i }", "a cdata as the field v"},
      {"{ t = 0 }, { v = '\\xc3' }", "not UTF-8 as the field v"},
      {"{ t = 0 }, { ['\\xff'] = 1 }", "name is not UTF-8"},
      {"{ t = 0 }, { id = REMOVE }", "id, which is part of the key"}};
  for (const auto& [result, words] : cases) CHECK_HAS(failure("return " + result), words);
}

TEST_CASE_FIXTURE(Scripted, "script: an error has the script's line, wherever it arises") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"local x = fields.absent.y", "attempt to index"},
      {"error('no licence')", "no licence"},
      {"error('no position', 0)", "no position"},
      {"error({})", "table: "},
      {"local h = Crc32(fields.absent)",
       "a hash function takes a string or a number, and got: nil"},
      {"local h = Murmur3('a', 2^32)", "a hash's seed"},
      {"local n = Partitions(1)", "Partitions takes a topic's name"},
      {"for _ in pairs(nil) do end", "bad argument #1 to 'pairs'"}};
  for (const auto& [statement, words] : cases) {
    CHECK_HAS(failure("\n\n" + statement), "script.body:3: " + words);
  }
}

TEST_CASE_FIXTURE(Scripted, "script: a stack overflow names the script, wherever the stack ends") {
  std::string locals;
  for (int slots = 0; slots < 8; ++slots, locals += "local _ ") {
    const std::string message =
        failure("\n\n" + locals + "local function f() return 1 + f() end f()");
    CHECK_MESSAGE((message.contains("script.body:3: stack overflow") ||
                   message.contains("script.body: stack overflow\nhint: Look for a function")),
                  message);
  }
}

TEST_CASE_FIXTURE(Scripted, "script: the next row is processed after an error") {
  load_process("n = (n or 0) + 1 assert(n > 1) return { t = n }");
  CHECK_HAS(refusal(ErrorKind::undeliverable, [&] { process(); }), "assertion failed");
  CHECK(process() == "t:2");
}

TEST_CASE_FIXTURE(Scripted, "script: trouble with Kafka is not the row's fault, even under pcall") {
  config.time_limit = Milliseconds(50);
  partition_count = [](std::string_view) -> int32_t {
    throw Error(ErrorKind::transient, "the broker is down");
  };
  for (const char* body : {"return { t = Partitions('t') }", "pcall(Partitions, 't') return nil",
                           "repeat until pcall(Partitions, 't')"}) {
    load_process(body);
    CHECK_HAS(refusal(ErrorKind::transient, [&] { process(); }), "the broker is down");
  }
}

TEST_CASE_FIXTURE(Scripted, "script: a file that does not load is named") {
  const TemporaryFolder folder;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"function Process(\n) retur 1 end", "route.lua:2:"},
      {"\n\nerror('no licence')", "route.lua:3: no licence"},
      {"function process() end", "route.lua defines no global function Process"},
      {std::string("\xff\xfe-\0-\0", 6), "UTF-16"}};
  for (const auto& [source, words] : cases) {
    config.name = folder.write("route.lua", source);
    CHECK_HAS(refusal(ErrorKind::configuration, [&] { load(); }), words);
  }
  config.name = folder.path() + "/absent.lua";
  CHECK_HAS(refusal(ErrorKind::configuration, [&] { load(); }), "absent.lua: No such file");
}

TEST_CASE_FIXTURE(Scripted, "script: a file saved on Windows loads, and keeps its line numbers") {
  const TemporaryFolder folder;
  config.name = folder.write(
      "route.lua", "\xef\xbb\xbf-- note\r\nfunction Process()\r\n  error('here')\r\nend\r\n");
  load();
  CHECK_HAS(refusal(ErrorKind::undeliverable, [&] { process(); }), "route.lua:3: here");
}

}  // namespace
}  // namespace pgsluice::test
