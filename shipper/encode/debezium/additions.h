// The fields of the envelope that [unwrap] adds to a row or to its headers.
#pragma once

#include <vector>

#include "encode/metadata.h"

namespace pgsluice {

class Additions {
 public:
  // Each entry is a path such as source.ts_ms, with `:name` after it to rename it. Throws a
  // configuration Error for one that the envelope lacks.
  Additions(std::string_view setting, const Names& entries, std::string_view prefix, bool for_avro);

  void add_schemas(std::vector<Schema>& fields) const;
  void write_fields(Writer& to, const Metadata& metadata) const;
  void append_headers(Buffer& out, const Metadata& metadata) const;

 private:
  std::vector<std::pair<Schema, Metadata::Reference>> additions_;
};

}  // namespace pgsluice
