#include "encode/connect/serializer.h"

#include "base/bytes.h"
#include "encode/connect/avro.h"
#include "encode/connect/json.h"
#include "encode/connect/registry.h"

namespace pgsluice {

Serializer::Serializer(Encoding encoding, RegistryConfig registry, std::string_view role)
    : registry_(std::move(registry)), role_(role) {
  if (encoding == Encoding::avro) {
    check_registry(registry_);
    writer_ = std::make_unique<AvroWriter>();
  } else {
    writer_ = std::make_unique<JsonWriter>(encoding);
  }
}

Form Serializer::form_of(const Schema& schema) const {
  if (encoding() == Encoding::json) return {};
  if (encoding() == Encoding::avro) return {avro_schema(schema), {}};
  return {R"({"schema":)" + json_schema(schema) + R"(,"payload":)", {}};
}

void Serializer::append_start(Buffer& out, Form& form, std::string_view topic) {
  if (encoding() != Encoding::avro) return out.append(form.text);
  auto found = form.ids.find(topic);
  if (found == form.ids.end()) [[unlikely]] {
    const uint32_t id = register_schema(registry_, std::string(topic) + '-' + role_, form.text);
    found = form.ids.emplace(topic, id).first;
  }
  out.append('\0');
  append_big_endian(out, found->second);
}

}  // namespace pgsluice
