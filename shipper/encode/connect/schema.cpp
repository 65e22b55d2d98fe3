#include "encode/connect/schema.h"

#include <cctype>

#include "encode/connect/java.h"

namespace pgsluice {

std::string_view Schema::parameter(std::string_view key) const {
  for (const auto& [each, value] : parameters) {
    if (each == key) return value;
  }
  return {};
}

Schema named(Schema::Kind kind, std::string_view name, std::vector<Schema> parts) {
  return {.kind = kind, .name = std::string(name), .version = 1, .parts = std::move(parts)};
}

Schema nullable(Schema schema) {
  schema.optional = true;
  return schema;
}

Schema field(std::string_view name, Schema schema) {
  Buffer label;
  append_jackson_string(label, name);
  label.append(':');
  schema.field = name;
  schema.label = label.view();
  return schema;
}

Schema field(std::string_view name, Schema::Kind kind) { return field(name, Schema{kind}); }

Schema array_of(Schema element) {
  return {.kind = Schema::Kind::array, .parts = {std::move(element)}};
}

Schema map_of(Schema key, Schema value) {
  return {.kind = Schema::Kind::map, .parts = {std::move(key), std::move(value)}};
}

std::string avro_name(std::string_view name, bool keep_dots) {
  std::string legal;
  for_each_utf16_unit(name, [&](uint32_t unit) {
    const auto c = static_cast<unsigned char>(unit < 0x80 ? unit : '_');
    if (legal.empty() && std::isdigit(c) != 0) legal += '_';
    const bool kept = std::isalnum(c) != 0 || (c == '.' && keep_dots && !legal.empty());
    legal += kept ? static_cast<char>(c) : '_';
  });
  return legal;
}

}  // namespace pgsluice
