// Column values as JSON that loses nothing and needs no schema.
#pragma once

#include <string_view>

#include "base/buffer.h"
#include "encode/array_reader.h"
#include "model/change.h"

namespace pgsluice {

class ReadableJson {
 public:
  // The value must be known.
  void append(Buffer& out, const Column& column, const Value& value);
  // `type` is the column's, that of its elements, or that of a value from a script.
  void append(Buffer& out, Type type, const Column& column, std::string_view bytes);

 private:
  void append_array(Buffer& out, const Column& column, std::string_view literal);

  ArrayReader arrays_;
};

}  // namespace pgsluice
