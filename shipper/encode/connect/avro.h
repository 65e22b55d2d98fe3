// Values and schemas as Confluent's AvroConverter writes them.
#pragma once

#include <string>

#include "encode/connect/writer.h"

namespace pgsluice {

class AvroWriter final : public Writer {
 public:
  AvroWriter() : Writer(Encoding::avro) {}

  void null(const Schema& schema) override;
  void boolean(const Schema& schema, bool value) override;
  void integer(const Schema& schema, int64_t value) override;
  void real(const Schema& schema, double value) override;
  void text(const Schema& schema, std::string_view value) override { bytes(schema, value); }
  void bytes(const Schema& schema, std::string_view value) override;
  void open(const Schema& schema, size_t items) override;
  void close(const Schema& schema) override;
  void key(std::string_view key) override;

 private:
  void choose_branch(const Schema& schema);
  void append_long(int64_t value);
};

// A key's bytes hold its schema's id, and so its partition depends on every property of this.
std::string avro_schema(const Schema& schema);

}  // namespace pgsluice
