// Writes keys or values in one encoding, with what it needs to say about their schemas.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "encode/connect/writer.h"

namespace pgsluice {

// What a Serializer keeps of one schema.
struct Form {
  std::string text;
  std::map<std::string, uint32_t, std::less<>> ids;  // From the registry, by topic.
};

class Serializer {
 public:
  // `role` is "key" or "value", and ends the names of subjects.
  Serializer(Encoding encoding, RegistryConfig registry, std::string_view role);

  Encoding encoding() const { return writer_->encoding(); }
  Form form_of(const Schema& schema) const;

  // `write(Writer&)` gives one value of the form's schema.
  template <class Write>
  Slice append(Buffer& out, Form& form, std::string_view topic, const Write& write) {
    return out.slice([&] {
      append_start(out, form, topic);
      writer_->append(out, write);
      if (encoding() == Encoding::json_with_schema) out.append('}');
    });
  }

 private:
  void append_start(Buffer& out, Form& form, std::string_view topic);

  std::unique_ptr<Writer> writer_;
  RegistryConfig registry_;
  std::string role_;
};

}  // namespace pgsluice
