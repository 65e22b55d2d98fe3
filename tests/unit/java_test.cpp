#include "encode/connect/java.h"

#include <doctest/doctest.h>

#include <cmath>
#include <random>
#include <string>

#include "base/bytes.h"
#include "encode/connect/schema.h"

namespace pgsluice::test {
namespace {

std::string twos_complement(std::string_view decimal) {
  Buffer out;
  append_twos_complement(out, decimal);
  return std::string(out.view());
}

std::string java_real(double number, bool single = false) {
  Buffer out;
  append_java_real(out, number, single);
  return std::string(out.view());
}

TEST_CASE("java: an unscaled decimal is its shortest two's complement") {
  using namespace std::string_literals;
  CHECK(twos_complement("0.00") == "\0"s);
  CHECK(twos_complement("-0") == "\0"s);
  CHECK(twos_complement("1.28") == "\0\x80"s);
  CHECK(twos_complement("-128") == "\x80");
  CHECK(twos_complement("-18446744073709551616") == "\xff" + std::string(8, '\0'));

  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): it must repeat.
  for (int round = 0; round < 2000; ++round) {
    const int64_t number = static_cast<int64_t>(random()) >> random() % 64;
    Buffer wide;
    append_big_endian(wide, number);
    std::string_view shortest = wide.view();
    while (shortest.size() > 1 && shortest[0] == ((shortest[1] & 0x80) != 0 ? '\xff' : '\0'))
      shortest.remove_prefix(1);
    REQUIRE(twos_complement(std::to_string(number)) == shortest);
  }
}

TEST_CASE("java: a real has an exponent outside 0.001 to 10 million, and always a fraction") {
  CHECK(java_real(-0.0) == "-0.0");
  CHECK(java_real(0.001) == "0.001");
  CHECK(java_real(0.0009) == "9.0E-4");
  CHECK(java_real(9999999) == "9999999.0");
  CHECK(java_real(1e7) == "1.0E7");
  CHECK(java_real(-1.5e100) == "-1.5E100");
  CHECK(java_real(std::nextafter(0.0, 1.0)) == "4.9E-324");
  CHECK(java_real(0.1F, true) == "0.1");
}

TEST_CASE("java: text is read in UTF-16 units") {
  Buffer out;
  append_jackson_string(out, "é\n🙂\"");
  CHECK(out.view() == R"("é\n\uD83D\uDE42\"")");
  CHECK(java_hash("🙂") == 0xd83d * 31 + 0xde42);
  CHECK(avro_name("1é.a🙂", true) == "_1_.a__");
  CHECK(avro_name("a.b", false) == "a_b");
}

}  // namespace
}  // namespace pgsluice::test
