#include "model/table.h"

namespace pgsluice {

const Table& message_table() {
  static const Table table = [] {
    Table made;
    made.columns = {{"prefix", Type::text, "text", true}, {"content", Type::bytea, "bytea", true}};
    made.key = {0};
    return made;
  }();
  return table;
}

Error excluded_key_error(const std::string& column) {
  return {ErrorKind::configuration, "the excluded column " + column + " is part of the key",
          "Without it, different rows would share a key. Stop excluding it, or overwrite it with a "
          "hash in a script."};
}

Type type_of(uint32_t type_oid) {
  // The OIDs of built-in types are the same in every PostgreSQL version.
  switch (type_oid) {
    case 16:
      return Type::boolean;
    case 17:
      return Type::bytea;
    case 20:  // int8
    case 21:  // int2
    case 23:  // int4
      return Type::integer;
    case 26:
      return Type::oid;
    case 114:   // json
    case 3802:  // jsonb
      return Type::json;
    case 700:  // float4
    case 701:  // float8
      return Type::real;
    case 790:
      return Type::money;
    case 1082:
      return Type::date;
    case 1114:
      return Type::timestamp;
    case 1184:
      return Type::timestamptz;
    case 1266:
      return Type::timetz;
    case 2950:
      return Type::uuid;
    default:
      return Type::text;
  }
}

}  // namespace pgsluice
