// Names of topics, standbys and tables, and patterns for them.

#include "checks.h"
#include "model/topic_name.h"
#include "source/postgres/catalog.h"
#include "source/postgres/patterns.h"

namespace pgsluice::test {
namespace {

TEST_CASE("names: a topic's name follows Kafka's rules") {
  for (const std::string& name : Names{"a", "...", "A-z_0.9", std::string(249, 'x')}) {
    CHECK_MESSAGE(is_topic_name(name), name);
  }
  for (const std::string& name : Names{"", ".", "..", "a b", "a/b", "é", std::string(250, 'x')}) {
    CHECK_FALSE_MESSAGE(is_topic_name(name), name);
  }
}

TEST_CASE("names: a table's topic has an underscore for each illegal UTF-16 unit") {
  CHECK(default_topic("shop", {"public", "Order-1"}) == "shop.public.Order-1");
  CHECK(default_topic("shop", {"my schema", "x$y"}) == "shop.my_schema.x_y");
  CHECK(default_topic("shop", {"public", "注文😀"}) == "shop.public.____");
  CHECK(default_topic(std::string(128, 'p'), {std::string(63, 's'), std::string(63, 't')}).size() ==
        249);
}

TEST_CASE("names: the checkpoint's topic keeps its name, since every later build must find it") {
  CHECK(checkpoint_topic("shop", "main") == "__pgsluice.shop.main");
}

TEST_CASE("names: synchronous_standby_names is read as PostgreSQL reads it") {
  for (const std::string setting :
       {"*", "pgsluice", "a, PgSluice", "2 (a,*)", "\"*\"", "FIRST 1 (a, \"pgsluice\")",
        "ANY 1(pgsluice)", "\"a(\", pgsluice"}) {
    CHECK_MESSAGE(names_standby(setting, "pgsluice"), setting);
  }
  for (const std::string setting : {"", "pgsluice2", "a, b", "\"a,pgsluice\"", "\"pgsluice \""}) {
    CHECK_FALSE_MESSAGE(names_standby(setting, "pgsluice"), setting);
  }
  CHECK_FALSE(names_standby("ANY 1 (a)", "any"));
  CHECK_FALSE(names_standby("2 (a, b)", "2"));
}

TEST_CASE("names: a glob becomes a LIKE pattern, and a regular expression is anchored") {
  CHECK(like_of("public.t?_*") == R"(public.t_\_%)");
  CHECK(like_of(R"(a\*b+(c)%)") == R"(a*b+(c)\%)");
  CHECK(like_of(R"(\d\)") == R"(d\\)");
  CHECK(anchored("a|b") == "^(?:a|b)$");
  CHECK(anchored("(?i)a|b") == "(?i)^(?:a|b)$");
  CHECK(anchored("(?:a)b") == "^(?:(?:a)b)$");
}

}  // namespace
}  // namespace pgsluice::test
