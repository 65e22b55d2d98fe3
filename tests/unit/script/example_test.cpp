// lua/example.lua does what its comments say.

#include "base/bytes.h"
#include "script/scripted.h"

namespace pgsluice::test {
namespace {

using State = Value::State;

struct Example : Scripted {
  Example() {
    config.name = PROJECT_FOLDER "/lua/example.lua";
    config.extra = {{"site", std::string("eu-1")},
                    {"large_total", int64_t{1000}},
                    {"ignored", Extra::Members{{"public.migrations", true}}}};
    load();
  }
};

Fields order(const std::string& total, const std::string& status, State state = State::present) {
  return {{"id", Type::integer, "9007199254740993"},
          {"total", Type::text, total, state},
          {"status", Type::text, status, state},
          {"card", Type::text, "4111", state},
          {"note", Type::text, "ring twice", state}};
}

TEST_CASE_FIXTURE(Example, "example: orders are routed by size and status, without their card") {
  const std::string rest = R"(reference="eu-1-9007199254740993" site="eu-1")";
  const std::string plain = "card=REMOVE note=null " + rest;
  CHECK(process({"orders", Op::insert, order("999.99", "new")}) == "orders:5 " + plain);
  CHECK(process({"orders", Op::insert, order("", "", State::null)}) == "orders:5 " + plain);
  CHECK(process({"orders", Op::remove, order("", "", State::unlogged)}) == "orders:5 " + plain);
  CHECK(process({"orders", Op::update, order("1000.00", "new")}) ==
        "orders:5 orders.large:-1 " + plain);
  CHECK(process({"orders", Op::update, order("5", "paid"), order("5", "new")}) ==
        R"(audit:0 orders:5 card=REMOVE note=null previous_status="new" )" + rest);
}

TEST_CASE_FIXTURE(Example, "example: users lose their secrets, in deletes too") {
  Fields user{{"id", Type::integer, "1"}, {"email", Type::text, "Ann@example.org"}};
  CHECK(process({"users", Op::insert, user}) ==
        fmt::format(R"(users:1 cohort={} email="***@example.org" password=REMOVE phone=REMOVE )"
                    "signed_up_us=1700000000123457",
                    murmur3("ann@example.org", 42) % 100));
  // Under REPLICA IDENTITY FULL.
  CHECK(process({"users", Op::remove, user}).find(R"(email="***@example.org")") !=
        std::string::npos);
  user[1].state = State::unlogged;
  CHECK(process({"users", Op::remove, user}) == "users:1 password=REMOVE phone=REMOVE");
}

TEST_CASE_FIXTURE(Example, "example: a session's key is rewritten, the same for each operation") {
  for (const Op op : {Op::insert, Op::remove}) {
    CHECK(process({"sessions", op, {{"token", Type::text, "abc"}}}) ==
          fmt::format(R"(sessions:{} checksum={} token="session:abc")",
                      pg_hash_bytes("abc") % partitions, crc32("session:abc", 0xffffffff)));
  }
}

TEST_CASE_FIXTURE(Example, "example: other tables get their own topic, unless they are ignored") {
  const Fields row{{"id", Type::integer, "1"}, {"api_secret", Type::text, "s"}};
  CHECK(process({"apps", Op::insert, row}) ==
        "other.public.apps:-1 api_secret=REMOVE lsn=8070450532247928833");
  CHECK(process({"migrations", Op::insert, row}).empty());
}

}  // namespace
}  // namespace pgsluice::test
