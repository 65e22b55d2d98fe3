// The habits of Java's libraries that show in the bytes of Debezium's records.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"

namespace pgsluice {

// The text must be UTF-8.
template <class Visit>
void for_each_utf16_unit(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    const auto lead = static_cast<uint8_t>(text.front());
    const auto ones = static_cast<size_t>(std::countl_one(lead));
    const std::string_view character = text.substr(0, std::max(ones, size_t{1}));
    uint32_t code = lead & (0x7fU >> ones);
    for (const char c : character.substr(1)) code = code << 6U | (static_cast<uint8_t>(c) & 0x3fU);
    if (code > 0xffff) visit(0xd7c0 + (code >> 10U));
    visit(code > 0xffff ? 0xdc00 + (code & 0x3ffU) : code);
    text.remove_prefix(character.size());
  }
}

// A JSON string in which characters beyond U+FFFF are escaped.
void append_jackson_string(Buffer& out, std::string_view text);

// As Double.toString and Float.toString, from Java 19 on.
void append_java_real(Buffer& out, double number, bool single);

// As BigInteger.toByteArray, of a decimal number's digits without their point.
void append_twos_complement(Buffer& out, std::string_view decimal);

// As String.hashCode.
uint32_t java_hash(std::string_view text);
// A HashMap lists its entries by this, and then in the order that they were put.
uint32_t hash_map_bucket(uint32_t hash, size_t entries, size_t first_capacity = 16);

}  // namespace pgsluice
