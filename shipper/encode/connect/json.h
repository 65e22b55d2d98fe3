// Values and schemas as Connect's JsonConverter writes them, and headers as its default does.
#pragma once

#include <string>

#include "encode/connect/writer.h"

namespace pgsluice {

class JsonWriter : public Writer {
 public:
  using Writer::Writer;

  void null(const Schema& schema) override;
  void boolean(const Schema& schema, bool value) override;
  void integer(const Schema& schema, int64_t value) override;
  void real(const Schema& schema, double value) override;
  void text(const Schema& schema, std::string_view value) override;
  void bytes(const Schema& schema, std::string_view value) override;
  void open(const Schema& schema, size_t items) override;
  void close(const Schema& schema) override;
  void key(std::string_view key) override;

 protected:
  // Every value has a comma after it, until what holds it ends.
  template <class Write>
  void member(const Schema& schema, const Write& write) {
    out().append(schema.label);
    write();
    out().append(',');
  }

 private:
  void finish() override { out().truncate(out().size() - 1); }
};

// Nearly JSON: decimals, NaN and Connect's times are bare, and little is escaped.
class HeaderWriter final : public JsonWriter {
 public:
  HeaderWriter() : JsonWriter(Encoding::json) {}

  void integer(const Schema& schema, int64_t value) override;
  void real(const Schema& schema, double value) override;
  void text(const Schema& schema, std::string_view value) override;
  void decimal(const Schema& schema, std::string_view digits) override;
};

std::string json_schema(const Schema& schema);
// `{"name":"value"}`, and the schema's default value.
std::string json_parameters(const Schema& schema);
std::string json_default(const Schema& schema);

}  // namespace pgsluice
