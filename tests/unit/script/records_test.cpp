// Keys, values and headers that a script sets, its JSON, and its 64-bit arithmetic.

#include <random>

#include "script/scripted.h"

namespace pgsluice::test {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

TEST_CASE_FIXTURE(Scripted, "script: the third result sets key, value and headers") {
  const Cases cases{
      {"{}", "t:0"},
      {"{ key = fields.id }", "t:0 key<7>"},
      {"{ key = 'a\"', value = '\\xff' }", "t:0 key<a\"> value<\xff>"},
      {"{ key = NULL, value = NULL }", "t:0 key<NULL> value<NULL>"},
      {"{ key = '', value = false }", "t:0 key<> value<false>"},
      {"{ key = { b = 1, a = meta.lsn } }", R"(t:0 key<{"a":8070450532247928833,"b":1}>)"},
      {"{ value = fields }", R"(t:0 value<{"id":7,"v":"seven"}>)"},
      {"{ headers = { z = 1, a = 'x', m = NULL, n = { 1 } } }",
       "t:0 header:a<x> header:m<NULL> header:n<[1]> header:z<1>"}};
  for (const auto& [record, shown] : cases) CHECK(run("return { t = 0 }, nil, " + record) == shown);
}

TEST_CASE_FIXTURE(Scripted, "script: one row's record does not outlast it") {
  load_process("n = (n or 0) + 1 return { t = 0 }, nil, n == 1 and { key = 1, headers = {a = 1} }");
  CHECK(process() == "t:0 key<1> header:a<1>");
  CHECK(process() == "t:0");
}

TEST_CASE_FIXTURE(Scripted, "script: a record of the wrong shape is refused, and named") {
  const Cases cases{{"'k'", "a string as its record"},
                    {"fields", "in place of its record"},
                    {"{ kye = 1 }", "kye, which is not key, value or headers"},
                    {"{ headers = 'a' }", "a string as its headers"},
                    {"{ headers = fields }", "in place of its headers"},
                    {"{ headers = { 'a' } }", "a number as the name of a header"},
                    {"{ headers = { ['pgsluice.id'] = 'x' } }", "only pgsluice may set"},
                    {"{ headers = { ['a\\0b'] = 'x' } }", "a zero byte"},
                    {"{ key = REMOVE }", "JSON cannot hold a userdata"}};
  for (const auto& [record, words] : cases)
    CHECK_HAS(failure("return { t = 0 }, nil, " + record), words);
}

TEST_CASE_FIXTURE(Scripted, "script: nested tables become JSON") {
  CHECK(run(R"(return { t = 0 }, { v = { z = { 1, NULL, 'a"\n' }, a = {}, b = JsonArray(),
                                         gone = REMOVE, n = { 2^53, 1e20, 0.5, 0/0 } } })") ==
        R"(t:0 v={"a":{},"b":[],"n":[9007199254740992,100000000000000000000,0.5,"NaN"],)"
        R"("z":[1,null,"a\"\n"]})");
  const SampleChange sparse("t", Op::update,
                            {{"id", Type::integer, "7"},
                             {"a", Type::text, "", Value::State::null},
                             {"b", Type::text, "", Value::State::unchanged},
                             {"c", Type::text, "secret"}});
  CHECK(evaluate("JsonEncode(fields)", sparse) == R"({"a":null,"c":"secret","id":7})");
  CHECK(run("fields.c = nil fields.d = 1 return { t = 0 }, nil, { value = fields }", sparse) ==
        R"(t:0 value<{"a":null,"d":1,"id":7}>)");
}

TEST_CASE_FIXTURE(Scripted, "script: what JSON cannot hold is refused") {
  config.memory_limit_mb = 1;
  const Cases cases{{"t = { 1, nil, 3 }", "a list with a gap"},
                    {"t = { 1, a = 2 }", "both names and numbers"},
                    {"t = { [0] = 1 }", "that number as a table's key"},
                    {"t = { [true] = 1 }", "that boolean as a table's key"},
                    {"t = { Print }", "a function"},
                    {"t = { '\\xc3' }", "not UTF-8"},
                    {"t = {} t.t = t", "contains itself"},
                    {"t = { fields } fields.t = t", "contains itself"},
                    {"t = {} for _ = 1, 100 do t = { t, t } end", "script.memory_limit_mb"}};
  for (const auto& [statements, words] : cases) {
    CHECK_HAS(failure(statements + " return { t = 0 }, { v = t }"), words);
    CHECK_HAS(failure(statements + " JsonEncode(t)"), words);
  }
}

TEST_CASE_FIXTURE(Scripted, "script: JSON comes back from decoding with all of its digits") {
  for (const std::string text :
       {R"({"a":[],"b":{},"c":[null,true,false,[[]]],"d":"é\u0000\n"})", "null", R"("text")",
        "[9007199254740993,-9223372036854775808,18446744073709551615]",
        R"([1.50,0.10000000000000000001,{"n":123456789012345678901234567890},1E2,-0.0,1e-999])"}) {
    CHECK(evaluate("JsonEncode(JsonDecode([==[" + text + "]==]))") == text);
  }
  CHECK(evaluate("JsonDecode('[9007199254740993]')[1] % 10") == "3");
  CHECK(evaluate("JsonDecode('{\"a\": null}').a == NULL") == "true");
  CHECK(run("local d = JsonDecode('[1.50,2.50]') d[2] = d[2] * 2 return { t = 0 }, { v = d }") ==
        "t:0 v=[1.50,5]");
}

TEST_CASE_FIXTURE(Scripted, "script: text that is not JSON is an error that does not quote it") {
  const Cases cases{{"'{\"pin\": secret}'", "not JSON at byte 9"},
                    {"''", "not JSON"},
                    {"'1 2'", "not JSON"},
                    {"'1\\0 2'", "zero byte"},
                    {"'1e999'", "beyond 1e308"},
                    {"('['):rep(1e5)", "levels of nesting"},
                    {"nil", "takes a string"}};
  for (const auto& [argument, words] : cases) {
    const std::string message = failure("JsonDecode(" + argument + ")");
    CHECK_HAS(message, words);
    CHECK(!message.contains("pin"));
  }
  CHECK(evaluate("pcall(JsonDecode, '[1,')") == "false");
}

TEST_CASE_FIXTURE(Scripted, "script: 64-bit integers compute like other numbers") {
  const Cases cases{{"100000000000001LL / 100", "1000000000000"},
                    {"100000000000001LL / 100 > 1000000000000", "true"},
                    {"9007199254740993LL / 3", "3002399751580331"},
                    {"math.floor(meta.commit_time / 1e6)", "1700000000"},
                    {"os.date('!%Y', meta.commit_time / 1e6)", "2023"},
                    {"math.floor(meta.commit_time * 1e-6)", "1700000000"},
                    {"-9007199254740993LL % 10", "7"},
                    {"({ 'a', 'b', 'c' })[9007199254740993LL % 10]", "c"},
                    {"meta.lsn < math.huge and meta.lsn > -1 and meta.lsn <= 1e19", "true"},
                    {"meta.lsn / 0", "inf"},
                    {"math.abs(-9007199254740993LL)", "9007199254740993"},
                    {"9007199254740993LL > 9007199254740992", "true"},
                    {"('%d'):format(9007199254740993LL)", "9007199254740993"}};
  for (const auto& [expression, shown] : cases) CHECK(evaluate(expression) == shown);
}

TEST_CASE_FIXTURE(Scripted, "script: floored division is exact for integers of every size") {
  load_process(
      "local a, b = fields.a, fields.b "
      "return { t = 0 }, { less = a < b, q = math.floor(a / b), r = a % b }");
  std::mt19937_64 random(7);
  const auto number = [&] { return static_cast<int64_t>(random()) >> (1 + random() % 62); };
  for (int round = 0; round < 3000; ++round) {
    const int64_t b = number() | 1;
    // Just below a multiple, a rounded quotient would be one too high.
    const int64_t a = round % 2 == 0 ? number() : number() / b * b - 1;
    const int64_t remainder = (a % b + b) % b;
    REQUIRE(process({"t",
                     Op::insert,
                     {{"a", Type::integer, std::to_string(a)},
                      {"b", Type::integer, std::to_string(b)}}}) ==
            fmt::format("t:0 less={} q={} r={}", a < b, (a - remainder) / b, remainder));
  }
}

}  // namespace
}  // namespace pgsluice::test
