// Patterns, routes, masks and outbox events.

#include "base/bytes.h"
#include "checks.h"
#include "transform/check_rules.h"
#include "transform/outbox_events.h"

namespace pgsluice::test {
namespace {

TEST_CASE("transform: a glob or an expression matches only a whole name") {
  const Patterns patterns("x", {"a.?b*", R"(star\*)", "re:one|two"});
  for (const char* name : {"a.éb", "a.xb\nmore", "star*", "one", "two"})
    CHECK(patterns.match(name));
  for (const char* name : {"aXxb", "a.b", "stars", "one!", "!two", "one\n"})
    CHECK_FALSE(patterns.match(name));
}

TEST_CASE("transform: routes apply in turn, each to a whole name") {
  const TopicRoutes routes(
      {R"(shop\.(\w+)\.(?P<table>.*) -> $1-${table})", "public-(.*?)(_p[0-9]+)? -> cdc.$1"});
  CHECK(routes.apply("shop.public.orders_p12") == "cdc.orders");
  CHECK(routes.apply("shop.sales.log") == "sales-log");
  CHECK(routes.apply("my.shop.sales.log") == "my.shop.sales.log");
}

TEST_CASE("transform: a malformed rule is refused by its setting's name") {
  const auto refused = [](const auto& change) {
    Config config;
    change(config);
    return refusal(ErrorKind::configuration, [&] { check_rules(config); });
  };
  CHECK_HAS(refused([](Config& c) { c.events.routes = {"a b"}; }), "lacks an arrow");
  CHECK_HAS(refused([](Config& c) { c.events.routes = {"a)(b -> c"}; }),
            "events.routes has the malformed");
  CHECK_HAS(refused([](Config& c) { c.events.routes = {"(a) -> $2"}; }),
            "a group that is not there");
  CHECK_HAS(refused([](Config& c) { c.events.skip = {"u"}; }), "insert, update and delete");
  CHECK_HAS(refused([](Config& c) { c.columns.mask = {{"a.b.c", "-1"}}; }), "columns.mask");
  CHECK_HAS(refused([](Config& c) { c.columns.hash = {{"a.b.c", "SHA-256"}}; }), "ALGORITHM:SALT");
  const std::string message =
      refused([](Config& c) { c.columns.hash = {{"a.b.c", "pepper:secret"}}; });
  CHECK_HAS(message, "columns.hash");
  CHECK(!message.contains(":secret"));
}

struct OutboxMessage {
  Verdict judge(std::string_view content) {
    const std::array values{Value{"outbox"}, Value{content}};
    const Row row{values, {}, {}};
    Change change;
    change.op = Op::message;
    change.after = &row;
    return events.judge(change);
  }
  std::string problem(std::string_view content) {
    return refusal(ErrorKind::undeliverable, [&] { judge(content); });
  }

  OutboxConfig config{{}, {}, "to.{}", "type", "key", "body", {}, {}, {}};
  OutboxEvents events{config};
};

TEST_CASE_FIXTURE(OutboxMessage, "transform: an outbox message's payload keeps its digits") {
  const Verdict verdict =
      judge(R"({"x": [1], "body": {"n": 1.10000000000000000001} , "key": 12 , "type": "\u0061"})");
  CHECK(verdict.destinations[0].topic == "to.a");
  CHECK(verdict.key.bytes.value_or("") == "12");
  CHECK(verdict.value.bytes.value_or("") == R"({"n": 1.10000000000000000001})");
  CHECK_FALSE(judge(R"({"type": "a", "body": null})").value.bytes.has_value());
}

TEST_CASE_FIXTURE(OutboxMessage, "transform: a malformed outbox message names its fault") {
  CHECK_HAS(problem(R"({"type": )"), "is not JSON");
  CHECK_HAS(problem("[1]"), "is not a JSON object");
  CHECK_HAS(problem(R"({"type": "a"})"), "has no member body");
  CHECK_HAS(problem(R"({"body": 1})"), "has no type");
  CHECK_HAS(problem(R"({"body": 1, "type": "a b"})"), "has no type");
}

}  // namespace
}  // namespace pgsluice::test
