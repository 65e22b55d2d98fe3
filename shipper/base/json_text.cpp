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

size_t plain_prefix(std::string_view text) {
  size_t size = 0;
  while (size + sizeof(uint64_t) <= text.size() && !any_needs_escape(text.data() + size)) {
    size += sizeof(uint64_t);
  }
  while (size < text.size() && !needs_escape(text[size])) ++size;
  return size;
}

void append_escape(Buffer& out, char c) {
  constexpr std::string_view short_forms = "\"\\\b\f\n\r\t";
  out.append('\\');
  if (const size_t index = short_forms.find(c); index != std::string_view::npos) {
    return out.append("\"\\bfnrt"[index]);
  }
  const auto code = static_cast<unsigned char>(c);
  out.append(code < 16 ? "u000" : "u001");
  out.append("0123456789ABCDEF"[code & 15U]);
}

[[gnu::always_inline]] inline void append_escaped(Buffer& out, std::string_view text) {
  for (;;) {
    const size_t plain = plain_prefix(text);
    out.append(text.substr(0, plain));
    if (plain == text.size()) break;
    append_escape(out, text[plain]);
    text.remove_prefix(plain + 1);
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
