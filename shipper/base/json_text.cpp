#include "base/json_text.h"

#include <cstdint>
#include <cstring>

#include "base/bytes.h"

namespace pgsluice {
namespace {

bool needs_escape(char c) { return static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\'; }

// Tests eight bytes at once: subtracting n sets the top bit of a byte that was below n.
bool any_needs_escape(const char* bytes) {
  constexpr uint64_t each = 0x0101010101010101;
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  const uint64_t below =
      (word - each * ' ') | ((word ^ each * '"') - each) | ((word ^ each * '\\') - each);
  return (below & ~word & each * 0x80) != 0;
}

constexpr size_t longest_escape = sizeof "\\u001F" - 1;

char* write_escaped(char* out, char c) {
  if (!needs_escape(c)) [[likely]] {
    *out = c;
    return out + 1;
  }
  constexpr std::string_view short_forms = "uuuuuuuubtnufruuuuuuuuuuuuuuuuuu";  // By code.
  const auto code = static_cast<unsigned char>(c);
  out[0] = '\\';
  out[1] = code < short_forms.size() ? short_forms[code] : c;
  if (out[1] != 'u') return out + 2;
  out = std::copy_n(code < 16 ? "000" : "001", 3, out + 2);
  *out = "0123456789ABCDEF"[code & 15U];
  return out + 1;
}

char* write_escaped(char* out, std::string_view text) {
  constexpr size_t word = sizeof(uint64_t);
  for (; text.size() >= word; text.remove_prefix(word)) {
    if (!any_needs_escape(text.data())) [[likely]] {
      std::memcpy(out, text.data(), word);
      out += word;
    } else {
      for (size_t i = 0; i < word; ++i) out = write_escaped(out, text[i]);
    }
  }
  for (const char c : text) out = write_escaped(out, c);
  return out;
}

// In pieces, so that the room for the worst case stays small.
[[gnu::always_inline]] inline void append_escaped(Buffer& out, std::string_view text) {
  constexpr size_t piece_bytes = 4096;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, piece_bytes);
    out.commit(write_escaped(out.reserve(piece.size() * longest_escape), piece));
    text.remove_prefix(piece.size());
  }
}

}  // namespace

void append_json_escaped(Buffer& out, std::string_view text) { append_escaped(out, text); }

void append_json_string(Buffer& out, std::string_view text) {
  out.append('"');
  append_escaped(out, text);
  out.append('"');
}

void append_base64_string(Buffer& out, std::string_view bytes) {
  out.append('"');
  append_base64(out, bytes);
  out.append('"');
}

std::string json_string(std::string_view text) {
  Buffer out;
  append_json_string(out, text);
  return std::string(out.view());
}

}  // namespace pgsluice
