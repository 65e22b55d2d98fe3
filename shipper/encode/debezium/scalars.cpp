// Text, bytes, bits and the numbers of fixed width.
#include <limits>

#include "base/bytes.h"
#include "encode/debezium/conversion.h"
#include "model/values.h"

namespace pgsluice {
namespace {

using Kind = Schema::Kind;

void write_text(Writer& to, const Schema& schema, std::string_view text) { to.text(schema, text); }

void write_bytes(Writer& to, const Schema& schema, std::string_view bytes) {
  to.bytes(schema, bytes);
}

void write_hex(Writer& to, const Schema& schema, std::string_view bytes) {
  Buffer& text = scratch<Binary>();
  for (const char c : bytes) {
    text.append("0123456789abcdef"[static_cast<uint8_t>(c) >> 4U]);
    text.append("0123456789abcdef"[static_cast<uint8_t>(c) & 15U]);
  }
  to.text(schema, text.view());
}

void write_base64(Writer& to, const Schema& schema, std::string_view bytes, bool url_safe) {
  Buffer& text = scratch<Binary>();
  char* const start = text.reserve(bytes.size() / 3 * 4 + 8);
  append_base64(text, bytes);
  if (url_safe) {
    std::replace(start, start + text.size(), '+', '-');
    std::replace(start, start + text.size(), '/', '_');
  }
  to.text(schema, text.view());
}

// The last bit is the lowest, and the bytes run from low to high, without zeros at the end.
void write_bits(Writer& to, const Schema& schema, std::string_view bits) {
  Buffer& bytes = scratch<Binary>();
  bits.remove_prefix(std::min(bits.find('1'), bits.size()));
  while (!bits.empty()) {
    const size_t count = std::min(bits.size(), size_t{8});
    const auto byte = parse_number<uint8_t>(bits.substr(bits.size() - count), 2);
    ensure(byte.has_value(), "bits are zeros and ones");
    bytes.append(static_cast<char>(byte.value_or(0)));
    bits.remove_suffix(count);
  }
  to.bytes(schema, bytes.view());
}

}  // namespace

Conversion text_conversion(Schema schema) {
  return {std::move(schema), write_text, "", write_text, [](std::string_view) { return true; }};
}

Conversion binary_conversion(Binary mode) {
  if (mode == Binary::bytes) return {{Kind::bytes}, write_bytes, "", write_bytes};
  if (mode == Binary::hex) return {{Kind::string}, write_hex, "", write_text};
  const auto write = [mode](Writer& to, const Schema& schema, std::string_view bytes) {
    write_base64(to, schema, bytes, mode == Binary::base64_url_safe);
  };
  return {{Kind::string}, write, "", write};
}

Conversion boolean_conversion() {
  return {{Kind::boolean},
          [](Writer& to, const Schema& schema, std::string_view bytes) {
            to.boolean(schema, read_big_endian<uint8_t>(bytes) != 0);
          },
          held_bytes(Type::boolean, "f")};
}

Conversion integer_conversion(Kind kind, Type type) {
  return {{kind},
          [type](Writer& to, const Schema& schema, std::string_view bytes) {
            to.integer(schema, integer_of(type, bytes));
          },
          held_bytes(type, "0")};
}

Conversion real_conversion(Kind kind) {
  return {{kind},
          [](Writer& to, const Schema& schema, std::string_view bytes) {
            to.real(schema, bytes.size() == sizeof(float) ? read_big_endian<float>(bytes)
                                                          : read_big_endian<double>(bytes));
          },
          held_bytes(Type::real, "0")};
}

Conversion uuid_conversion(const Column& column) {
  return {named(Kind::string, "io.debezium.data.Uuid"),
          [column](Writer& to, const Schema& schema, std::string_view bytes) {
            Buffer& text = scratch<Binary>();
            if (!bytes.empty()) append_readable(text, Type::uuid, column, bytes);
            to.text(schema, text.view());
          }};
}

Conversion bits_conversion(int32_t length) {
  if (length == 1) {
    return {{Kind::boolean}, [](Writer& to, const Schema& schema, std::string_view bits) {
              to.boolean(schema, bits == "1");
            }};
  }
  Schema schema = named(Kind::bytes, "io.debezium.data.Bits");
  schema.parameters = {
      {"length", std::to_string(length < 0 ? std::numeric_limits<int32_t>::max() : length)}};
  return {schema, write_bits};
}

}  // namespace pgsluice
