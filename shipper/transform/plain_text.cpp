#include "transform/plain_text.h"

#include "base/bytes.h"
#include "model/values.h"

namespace pgsluice {

void append_plain_text(Buffer& out, const Column& column, std::string_view bytes) {
  switch (column.type) {
    case Type::text:
    case Type::json:
    case Type::array:
    case Type::bytea:
      return out.append(bytes);
    case Type::boolean:
      return out.append(read_big_endian<uint8_t>(bytes) != 0 ? "true" : "false");
    case Type::integer:
    case Type::oid:
      return out.append_number(integer_of(column.type, bytes));
    case Type::real:
      if (bytes.size() == sizeof(float)) return out.append_number(read_big_endian<float>(bytes));
      return out.append_number(read_big_endian<double>(bytes));
    default:
      return append_readable(out, column.type, column, bytes);
  }
}

}  // namespace pgsluice
