// Column values, from PostgreSQL's forms to readable JSON.

#include "model/values.h"

#include <fmt/core.h>

#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/json_text.h"
#include "checks.h"
#include "dice.h"
#include "encode/readable_json.h"
#include "model/calendar.h"

namespace pgsluice::test {
namespace {

using Json = nlohmann::json;

std::string json_of(Type type, std::string_view text, const Column& column = {}) {
  Buffer bytes;
  append_from_text(bytes, type, text);
  Buffer out;
  ReadableJson().append(out, type, column, bytes.view());
  return std::string(out.view());
}

std::string array_of(Type element, std::string_view literal, char delimiter = ',') {
  Column column;
  column.element_type = element;
  column.element_delimiter = delimiter;
  return json_of(Type::array, literal, column);
}

// Mostly characters that need care, at every alignment.
std::string awkward_text(Dice& dice) {
  std::string text;
  for (size_t left = dice.below(24); left > 0; --left) {
    if (dice.one_in(6)) text += static_cast<char>(dice.below(128));
    text += dice.pick({"a", "bcdefg", "é", "😀", "\"", "\\", " ", "!", "#", "{", "}", ",", "NULL"});
  }
  return text;
}

TEST_CASE("values: dates and timestamps agree with the C library over PostgreSQL's whole range") {
  constexpr int64_t first_second = -211'813'488'000;  // 4714-11-24 BC, from 2000.
  constexpr int64_t last_second = 9'223'371'331'199;  // The end of 294276.
  Dice dice(1);
  for (int round = 0; round < 20'000; ++round) {
    const int64_t second = dice.between(first_second, dice.pick({last_second, -first_second * 2}));
    const int64_t fraction = dice.between(0, 999'999) / 100 * 100 * dice.between(0, 1) + round % 2;
    const time_t since_1970 = second + 946'684'800;
    tm parts{};
    gmtime_r(&since_1970, &parts);
    const int year = parts.tm_year + 1900;
    const std::string day = fmt::format("-{:02}-{:02}", parts.tm_mon + 1, parts.tm_mday);
    std::string time =
        fmt::format("{:02}:{:02}:{:02}.{:06}", parts.tm_hour, parts.tm_min, parts.tm_sec, fraction);
    time.erase(fraction == 0 ? 8 : time.find_last_not_of('0') + 1);
    const std::string iso =
        (year >= 0 && year <= 9999 ? fmt::format("{:04}", year) : fmt::format("{:+07}", year)) +
        day;
    const std::string postgres = fmt::format("{:04}{}", year > 0 ? year : 1 - year, day);
    const char* era = year > 0 ? "" : " BC";

    const std::string stamp = fmt::format("{} {}+00{}", postgres, time, era);
    REQUIRE(parse_timestamp(stamp) == second * 1'000'000 + fraction);
    REQUIRE(json_of(Type::timestamptz, stamp) == fmt::format(R"("{}T{}Z")", iso, time));
    REQUIRE(json_of(Type::date, postgres + era) == fmt::format(R"("{}")", iso));
  }
}

TEST_CASE("values: the edges of each type keep their meaning") {
  const std::vector<std::tuple<Type, std::string, std::string>> cases{
      {Type::date, "0001-02-29 BC", R"("0000-02-29")"},
      {Type::date, "5874897-12-31", R"("+5874897-12-31")"},
      {Type::date, "-infinity", R"("-infinity")"},
      {Type::timestamp, "infinity", R"("infinity")"},
      {Type::timestamp, "1999-12-31 23:59:59.999999", R"("1999-12-31T23:59:59.999999")"},
      {Type::timestamp, "4714-11-24 00:00:00 BC", R"("-004713-11-24T00:00:00")"},
      {Type::timetz, "24:00:00-11", R"("24:00:00-11:00")"},
      {Type::timetz, "00:30:00+05:45", R"("00:30:00+05:45")"},
      {Type::integer, "-9223372036854775808", "-9223372036854775808"},
      {Type::real, "NaN", R"("NaN")"},
      {Type::real, "-Infinity", R"("-Infinity")"},
      {Type::real, "-0", "-0"},
      {Type::real, "5e-324", "5e-324"},
      {Type::money, "-$0.01", R"("-0.01")"},
      {Type::money, "($92,233,720,368,547,758.08)", R"("-92233720368547758.08")"},
      {Type::money, "1.234,50 €", R"("1234.50")"},
      {Type::uuid, "00ff10a0-0000-4000-8000-0123456789ab",
       R"("00ff10a0-0000-4000-8000-0123456789ab")"},
      {Type::bytea, "\\x", R"("")"},
      {Type::bytea, "\\x005cff00", R"("AFz/AA==")"},
      {Type::json, "[1.500, 1e999]", "[1.500, 1e999]"}};
  for (const auto& [type, text, json] : cases) CHECK(json_of(type, text) == json);

  Column yen;
  yen.money_scale = 0;
  CHECK(json_of(Type::money, "-￥1,200", yen) == R"("-1200")");
}

TEST_CASE("values: every finite double reads back with the same bits") {
  Dice dice(2);
  for (int round = 0; round < 20'000; ++round) {
    const uint64_t bits = dice.bits();
    if (!std::isfinite(std::bit_cast<double>(bits))) continue;
    const std::string json = json_of(Type::real, fmt::format("{}", std::bit_cast<double>(bits)));
    REQUIRE(std::bit_cast<uint64_t>(std::strtod(json.c_str(), nullptr)) == bits);
    REQUIRE(is_json(json));
  }
}

TEST_CASE("values: another parser reads any escaped text back") {
  Dice dice(3);
  for (int round = 0; round < 20'000; ++round) {
    const std::string text = awkward_text(dice);
    REQUIRE(Json::parse(json_string(text)).get<std::string>() == text);
  }
}

TEST_CASE("values: a lone quote or control is escaped wherever it lies in plain text") {
  const std::string plain(150, 'a');
  for (const auto& [raw, escaped] :
       {std::pair{"\"", "\\\""}, {"\\", "\\\\"}, {"\x1f", "\\u001F"}}) {
    for (size_t at = 0; at <= plain.size(); ++at) {
      REQUIRE(json_string(std::string(plain).insert(at, raw)) ==
              '"' + std::string(plain).insert(at, escaped) + '"');
    }
  }
}

TEST_CASE("values: long text is escaped whole, with the escapes that Debezium writes") {
  Dice dice(5);
  std::string text(9000, '\1');
  while (text.size() < 100'000) text += awkward_text(dice);
  CHECK(Json::parse(json_string(text)).get<std::string>() == text);
  CHECK(json_string("\b\t\n\v\f\r\x1f\"\\/") == R"("\b\t\n\u000B\f\r\u001F\"\\/")");
}

TEST_CASE("values: any text survives as an array's element") {
  Dice dice(4);
  for (int round = 0; round < 5000; ++round) {
    const std::string text = awkward_text(dice);
    std::string quoted;
    for (const char c : text)
      quoted += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    const Json array = Json::parse(array_of(Type::text, "{x,\"" + quoted + "\",NULL}"));
    REQUIRE(array == Json::array({"x", text, nullptr}));
  }
}

TEST_CASE("values: arrays nest, and their elements read as columns of their type do") {
  CHECK(array_of(Type::integer, "{}") == "[]");
  CHECK(array_of(Type::real, "{-0,1e+20,1.5e-07,Infinity}") == R"([-0,1e+20,1.5e-07,"Infinity"])");
  CHECK(array_of(Type::integer, "{{1,NULL},{-3,4}}") == "[[1,null],[-3,4]]");
  CHECK(array_of(Type::text, R"({"NULL",NULL,""})") == R"(["NULL",null,""])");
  CHECK(array_of(Type::text, "{(1,1),(0,0);(2,2),(1,1)}", ';') ==
        R"x(["(1,1),(0,0)","(2,2),(1,1)"])x");
  CHECK(array_of(Type::boolean, "{t,f}") == "[true,false]");
  CHECK(array_of(Type::bytea, R"({"\\x00ff"})") == R"(["AP8="])");
  CHECK(array_of(Type::json, R"({"{\"a\": 1.0}",2})") == R"([{"a": 1.0},2])");
  CHECK(array_of(Type::timestamp, R"({"2024-03-04 05:06:07"})") == R"(["2024-03-04T05:06:07"])");
  CHECK(array_of(Type::integer, "[0:1]={1,2}") == R"("[0:1]={1,2}")");
}

TEST_CASE("values: text with no UTF-8 form is marked as base64") {
  Buffer out;
  ReadableJson().append(out, Column(), Value{"\xfe", Value::State::unconverted});
  CHECK(out.view() == R"({"base64":"/g=="})");
}

}  // namespace
}  // namespace pgsluice::test
