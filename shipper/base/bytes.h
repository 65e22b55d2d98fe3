// Hashes and encodings of byte strings, each from the library that defines it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/error.h"

namespace pgsluice {

uint32_t pg_hash_bytes(std::string_view bytes);
// The seeded 64-bit forms that PARTITION BY HASH uses.
uint64_t pg_hash_bytes(std::string_view bytes, uint64_t seed);
uint64_t pg_hash_uint32(uint32_t number, uint64_t seed);
uint32_t murmur3(std::string_view bytes, uint32_t seed);
// Polynomial 0x04c11db7, not reflected, no final XOR.
uint32_t crc32(std::string_view bytes, uint32_t init);

// 16 hexadecimal digits, to tell whether two texts are the same.
std::string digest(std::string_view bytes);

void append_base64(Buffer& out, std::string_view bytes);
bool is_utf8(std::string_view bytes);
bool is_json(std::string_view text);

// Empty unless all of the text is one number in range.
template <class Number, class... Base>
std::optional<Number> parse_number(std::string_view text, Base... base) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number, base...);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return number;
}

// For text that a server wrote.
template <class Number>
Number number_in(std::string_view text) {
  const auto number = parse_number<Number>(text);
  ensure(number.has_value(), "the server writes numbers in decimal");
  return number.value_or(0);
}

// Turns a number between the machine's byte order and `order`.
template <class Number>
Number in_byte_order(std::endian order, Number number) {
  if (order == std::endian::native) return number;
  if constexpr (std::integral<Number>) {
    return std::byteswap(number);
  } else {
    using Bits = std::conditional_t<sizeof(Number) == sizeof(uint32_t), uint32_t, uint64_t>;
    return std::bit_cast<Number>(std::byteswap(std::bit_cast<Bits>(number)));
  }
}

template <class Number>
Number read_big_endian(std::string_view bytes) {
  ensure(bytes.size() == sizeof(Number), "a binary value has its type's width");
  Number number{};
  std::memcpy(&number, bytes.data(), sizeof number);
  return in_byte_order(std::endian::big, number);
}

template <class Number>
void append_in_byte_order(Buffer& out, std::endian order, Number number) {
  const auto raw = std::bit_cast<std::array<char, sizeof(Number)>>(in_byte_order(order, number));
  out.append(std::string_view(raw));
}

template <class Number>
void append_big_endian(Buffer& out, Number number) {
  append_in_byte_order(out, std::endian::big, number);
}

template <class Number>
void append_little_endian(Buffer& out, Number number) {
  append_in_byte_order(out, std::endian::little, number);
}

}  // namespace pgsluice
