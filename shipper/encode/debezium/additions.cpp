#include "encode/debezium/additions.h"

#include <fmt/core.h>

#include "base/text.h"
#include "encode/debezium/conversion.h"
#include "model/headers.h"
#include "model/identity.h"

namespace pgsluice {

Additions::Additions(std::string_view setting, const Names& entries, std::string_view prefix,
                     bool for_avro) {
  for (std::string_view entry : entries) {
    std::string path(take_until(entry, ':'));
    const auto reference = Metadata::find(path);
    if (!reference) {
      throw Error(ErrorKind::configuration,
                  fmt::format(R"({} names "{}", which the envelope lacks)", setting, path),
                  "Name op, ts_ms, ts_us, ts_ns, or a field of source or transaction.");
    }
    std::ranges::replace(path, '.', '_');
    const std::string name = fmt::format("{}{}", prefix, entry.empty() ? path : entry);
    if (name == identity_header) {
      throw Error(ErrorKind::configuration, fmt::format("{} cannot add {}", setting, name),
                  "Delivery depends on that header. Choose another name.");
    }
    Schema schema = nullable(field(for_avro ? avro_name(name, false) : name, *reference->schema));
    schema.default_value = {};
    additions_.emplace_back(std::move(schema), *reference);
  }
}

void Additions::add_schemas(std::vector<Schema>& fields) const {
  for (const auto& [schema, reference] : additions_) fields.push_back(schema);
}

void Additions::write_fields(Writer& to, const Metadata& metadata) const {
  for (const auto& [schema, reference] : additions_)
    write_fact(to, schema, metadata.fact(reference));
}

void Additions::append_headers(Buffer& out, const Metadata& metadata) const {
  for (const auto& [schema, reference] : additions_) {
    const Metadata::Fact fact = metadata.fact(reference);
    Buffer& text = scratch<Additions>();
    if (const auto* number = std::get_if<int64_t>(&fact)) text.append_number(*number);
    if (const auto* words = std::get_if<std::string_view>(&fact)) text.append(*words);
    append_header(out, schema.field, fact.index() == 0 ? std::nullopt : std::optional(text.view()));
  }
}

}  // namespace pgsluice
