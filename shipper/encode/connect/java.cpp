#include "encode/connect/java.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/json_text.h"
#include "base/text.h"

namespace pgsluice {
namespace {

template <class Real>
void append_finite(Buffer& out, Real number) {
  std::array<char, 48> chars{};
  const auto print = [&](auto... format) {
    return std::string_view(chars.data(),
                            std::to_chars(chars.begin(), chars.end(), number, format...).ptr);
  };
  const Real size = std::abs(number);
  if (size == 0 || (size >= static_cast<Real>(1e-3) && size < static_cast<Real>(1e7))) {
    const std::string_view text = print(std::chars_format::fixed);
    out.append(text);
    if (!text.contains('.')) out.append(".0");
    return;
  }
  std::string_view text = print(std::chars_format::scientific);
  // There are always two digits, and the nearest pair need not end in zero.
  if (!text.contains('.')) text = print(std::chars_format::scientific, 1);
  out.append(take_until(text, 'e'));
  out.append(text.front() == '-' ? "E-" : "E");
  out.append(text.substr(text.find_first_not_of("+-0")));
}

}  // namespace

void append_jackson_string(Buffer& out, std::string_view text) {
  const auto is_long = [](char c) { return static_cast<uint8_t>(c) >= 0xf0; };
  uint8_t highest = 0;  // Unlike a search, this loop is vectorised.
  for (const char c : text) highest = std::max(highest, static_cast<uint8_t>(c));
  out.append('"');
  while (highest >= 0xf0) {
    const auto plain = static_cast<size_t>(std::ranges::find_if(text, is_long) - text.begin());
    if (plain == text.size()) break;
    append_json_escaped(out, text.substr(0, plain));
    const std::string_view character = text.substr(plain, 4);
    for_each_utf16_unit(character, [&](uint32_t unit) {
      out.commit(fmt::format_to(out.reserve(sizeof "\\uFFFF"), "\\u{:04X}", unit & 0xffffU));
    });
    text.remove_prefix(plain + character.size());
  }
  append_json_escaped(out, text);
  out.append('"');
}

void append_java_real(Buffer& out, double number, bool single) {
  if (std::isnan(number)) return out.append("NaN");
  if (std::isinf(number)) return out.append(number > 0 ? "Infinity" : "-Infinity");
  if (single) return append_finite(out, static_cast<float>(number));
  append_finite(out, number);
}

void append_twos_complement(Buffer& out, std::string_view decimal) {
  static thread_local std::vector<uint32_t> limbs;  // The least significant first.
  limbs.clear();
  const auto shift_in = [](uint64_t factor, uint64_t carry) {
    for (uint32_t& limb : limbs) {
      carry += limb * factor;
      limb = static_cast<uint32_t>(carry);
      carry >>= 32U;
    }
    if (carry != 0) limbs.push_back(static_cast<uint32_t>(carry));
  };
  uint64_t factor = 1;
  uint64_t digits = 0;
  for (const char c : decimal) {
    if (c == '-' || c == '.') continue;
    digits = digits * 10 + static_cast<uint64_t>(c - '0');
    factor *= 10;
    if (factor == 1'000'000'000) shift_in(std::exchange(factor, 1), std::exchange(digits, 0));
  }
  shift_in(factor, digits);

  // -n has the bits of n - 1, inverted.
  const bool negative = decimal.starts_with('-') && !limbs.empty();
  for (size_t i = 0; negative && limbs[i]-- == 0;) ++i;
  while (!limbs.empty() && limbs.back() == 0) limbs.pop_back();
  const size_t bits =
      limbs.empty() ? 0 : limbs.size() * 32 - static_cast<size_t>(std::countl_zero(limbs.back()));
  limbs.push_back(0);  // Room for the sign.
  for (size_t byte = bits / 8 + 1; byte-- > 0;) {
    const uint32_t value = limbs[byte / 4] >> (byte % 4 * 8);
    out.append(static_cast<char>(negative ? ~value : value));
  }
}

uint32_t java_hash(std::string_view text) {
  uint32_t hash = 0;
  for_each_utf16_unit(text, [&](uint32_t unit) { hash = hash * 31 + unit; });
  return hash;
}

uint32_t hash_map_bucket(uint32_t hash, size_t entries, size_t first_capacity) {
  size_t capacity = std::bit_ceil(first_capacity);
  while (entries > capacity * 3 / 4) capacity *= 2;
  return (hash ^ hash >> 16U) & static_cast<uint32_t>(capacity - 1);
}

}  // namespace pgsluice
