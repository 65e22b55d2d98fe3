#include "model/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/bytes.h"
#include "model/calendar.h"

namespace pgsluice {
namespace {

void append_money(Buffer& out, int64_t units, uint32_t scale) {
  const auto bits = static_cast<uint64_t>(units);
  const std::string digits = fmt::format("{:0{}}", units < 0 ? 0 - bits : bits, scale + 1);
  const size_t whole = digits.size() - scale;
  if (units < 0) out.append('-');
  out.append(std::string_view(digits).substr(0, whole));
  if (scale == 0) return;
  out.append('.');
  out.append(std::string_view(digits).substr(whole));
}

void append_uuid(Buffer& out, std::string_view bytes) {
  ensure(bytes.size() == 16, "a uuid has 16 bytes");
  char* end = out.reserve(36);
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) *end++ = '-';
    const auto byte = static_cast<unsigned char>(bytes[i]);
    *end++ = "0123456789abcdef"[byte >> 4U];
    *end++ = "0123456789abcdef"[byte & 15U];
  }
  out.commit(end);
}

void append_timetz(Buffer& out, std::string_view text) {
  out.append(text);
  // Most ISO 8601 parsers want the minutes of an offset, which PostgreSQL omits when zero.
  if (text.find_last_of("+-") + 3 == text.size()) out.append(":00");
}

// Whatever the locale's symbols and grouping, the digits are the count of minor units.
int64_t money_from(std::string_view text) {
  std::string digits = text.find_first_of("-(") == std::string_view::npos ? "" : "-";
  std::copy_if(text.begin(), text.end(), std::back_inserter(digits),
               [](char c) { return c >= '0' && c <= '9'; });
  return number_in<int64_t>(digits);
}

void append_from_hex(Buffer& out, std::string_view text) {
  while (!text.empty()) {
    if (text.front() == '-') text.remove_prefix(1);
    const auto byte = parse_number<uint8_t>(text.substr(0, 2), 16);
    ensure(byte.has_value() && text.size() >= 2, "the server writes bytes in hexadecimal");
    out.append(static_cast<char>(byte.value_or(0)));
    text.remove_prefix(2);
  }
}

}  // namespace

int64_t integer_of(Type type, std::string_view bytes) {
  if (type == Type::oid) return read_big_endian<uint32_t>(bytes);
  if (bytes.size() == sizeof(int16_t)) return read_big_endian<int16_t>(bytes);
  if (bytes.size() == sizeof(int32_t)) return read_big_endian<int32_t>(bytes);
  return read_big_endian<int64_t>(bytes);
}

void append_readable(Buffer& out, Type type, const Column& column, std::string_view bytes) {
  switch (type) {
    case Type::timetz:
      return append_timetz(out, bytes);
    case Type::money:
      return append_money(out, read_big_endian<int64_t>(bytes), column.money_scale);
    case Type::date:
      return append_date(out, read_big_endian<int32_t>(bytes));
    case Type::timestamp:
    case Type::timestamptz:
      return append_timestamp(out, read_big_endian<int64_t>(bytes), type == Type::timestamptz);
    case Type::uuid:
      return append_uuid(out, bytes);
    default:
      ensure(false, "the type reads as a string");
  }
}

void append_from_text(Buffer& out, Type type, std::string_view text) {
  switch (type) {
    case Type::boolean:
      return out.append(static_cast<char>(text == "t"));
    case Type::integer:
      return append_big_endian(out, number_in<int64_t>(text));
    case Type::oid:
      return append_big_endian(out, number_in<uint32_t>(text));
    case Type::real:
      // A float4's shortest digits are also the shortest for the double nearest to them.
      return append_big_endian(out, number_in<double>(text));
    case Type::money:
      return append_big_endian(out, money_from(text));
    case Type::date:
      return append_big_endian(out, parse_date(text));
    case Type::timestamp:
    case Type::timestamptz:
      return append_big_endian(out, parse_timestamp(text));
    case Type::uuid:
      return append_from_hex(out, text);
    case Type::bytea:
      ensure(text.starts_with("\\x"), "bytea_output is hex");
      return append_from_hex(out, text.substr(2));
    default:
      return out.append(text);
  }
}

}  // namespace pgsluice
