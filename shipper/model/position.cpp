#include "model/position.h"

#include <bit>

#include "base/bytes.h"
#include "base/text.h"

namespace pgsluice {
namespace {

char* write_hex(char* out, uint32_t number) {
  char* const end = out + (std::bit_width(number | 1U) + 3) / 4;
  for (char* digit = end; digit != out; number >>= 4U) *--digit = "0123456789ABCDEF"[number & 15U];
  return end;
}

void append_lsn(Buffer& out, Lsn lsn) {
  char* end = write_hex(out.reserve(sizeof "FFFFFFFF/FFFFFFFF"), static_cast<uint32_t>(lsn >> 32U));
  *end++ = '/';
  out.commit(write_hex(end, static_cast<uint32_t>(lsn)));
}

}  // namespace

std::string format_lsn(Lsn lsn) {
  Buffer out;
  append_lsn(out, lsn);
  return std::string(out.view());
}

std::optional<Lsn> parse_lsn(std::string_view text) {
  const auto high = parse_number<uint32_t>(take_until(text, '/'), 16);
  const auto low = parse_number<uint32_t>(text, 16);
  if (!high || !low) return std::nullopt;
  return Lsn{*high} << 32U | *low;
}

void append_position(Buffer& out, const Position& position) {
  append_lsn(out, position.commit_lsn);
  out.append(':');
  append_lsn(out, position.lsn);
  out.append(':');
  out.append_number(position.index);
}

std::string format_position(const Position& position) {
  Buffer out;
  append_position(out, position);
  return std::string(out.view());
}

std::optional<Position> parse_position(std::string_view text) {
  const auto commit_lsn = parse_lsn(take_until(text, ':'));
  const auto lsn = parse_lsn(take_until(text, ':'));
  const auto index = parse_number<uint32_t>(text);
  if (!commit_lsn || !lsn || !index) return std::nullopt;
  return Position{*commit_lsn, *lsn, *index};
}

}  // namespace pgsluice
