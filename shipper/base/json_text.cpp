#include "base/json_text.h"

#include <cstdint>
#include <cstring>

#include "base/bytes.h"

namespace pgsluice {
namespace {

bool needs_escape(char c) { return static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\'; }

// Having no branch, this is compiled to a few vector instructions.
template <size_t Size>
bool any_needs_escape(const char* bytes) {
  uint8_t found = 0;
  for (size_t i = 0; i < Size; ++i) found |= needs_escape(bytes[i]) ? uint8_t{0xFF} : uint8_t{0};
  return found != 0;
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

// Copies clean blocks of `Size` bytes whole, and takes the others in eighths.
template <size_t Size>
char* write_in_blocks(char* out, std::string_view text) {
  if constexpr (Size == 1) {
    for (const char c : text) out = write_escaped(out, c);
    return out;
  } else {
    for (; text.size() >= Size; text.remove_prefix(Size)) {
      if (any_needs_escape<Size>(text.data())) [[unlikely]] {
        out = write_in_blocks<Size / 8>(out, {text.data(), Size});
      } else {
        std::memcpy(out, text.data(), Size);
        out += Size;
      }
    }
    return write_in_blocks<Size / 8>(out, text);
  }
}

// In pieces, so that the room for the worst case stays small.
[[gnu::always_inline]] inline void append_escaped(Buffer& out, std::string_view text) {
  constexpr size_t piece_bytes = 4096;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, piece_bytes);
    out.commit(write_in_blocks<64>(out.reserve(piece.size() * longest_escape), piece));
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
