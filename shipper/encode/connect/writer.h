// Takes a record's values in the order of its schema, whatever the encoding.
#pragma once

#include <string_view>

#include "base/buffer.h"
#include "config/sections/output.h"
#include "encode/connect/java.h"
#include "encode/connect/schema.h"

namespace pgsluice {

// Each call gets the schema of the value that it writes.
class Writer {
 public:
  explicit Writer(Encoding encoding) : encoding_(encoding) {}
  virtual ~Writer() = default;

  Encoding encoding() const { return encoding_; }

  // Appends to `out` whatever `write(*this)` gives, which is one value.
  template <class Write>
  void append(Buffer& out, const Write& write) {
    out_ = &out;
    write(*this);
    finish();
  }

  virtual void null(const Schema& schema) = 0;
  virtual void boolean(const Schema& schema, bool value) = 0;
  virtual void integer(const Schema& schema, int64_t value) = 0;
  virtual void real(const Schema& schema, double value) = 0;
  virtual void text(const Schema& schema, std::string_view value) = 0;
  virtual void bytes(const Schema& schema, std::string_view value) = 0;
  // From digits with as many after the point as the scale says.
  virtual void decimal(const Schema& schema, std::string_view digits) {
    unscaled_.clear();
    append_twos_complement(unscaled_, digits);
    bytes(schema, unscaled_.view());
  }

  // Around the parts of a structure, array, map or entry. Only Avro needs the count of items.
  virtual void open(const Schema& schema, size_t items) = 0;
  virtual void close(const Schema& schema) = 0;
  // Before each value of a map with string keys.
  virtual void key(std::string_view key) = 0;

  template <class Parts>
  void nest(const Schema& schema, size_t items, const Parts& parts) {
    open(schema, items);
    parts();
    close(schema);
  }
  template <class Fields>
  void structure(const Schema& schema, const Fields& fields) {
    nest(schema, 0, fields);
  }

 protected:
  Buffer& out() { return *out_; }

 private:
  virtual void finish() {}

  Encoding encoding_;
  Buffer* out_ = nullptr;
  Buffer unscaled_;
};

}  // namespace pgsluice
