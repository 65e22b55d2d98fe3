// A table's shape at the time of a change. A new shape is a new Table.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"

namespace pgsluice {

// What a value's bytes mean, whichever source they came from.
enum class Type : uint8_t {
  // PostgreSQL's text output, in UTF-8.
  text,
  json,
  timetz,
  array,
  // PostgreSQL's binary send format.
  boolean,
  integer,
  oid,
  real,
  money,
  date,
  timestamp,
  timestamptz,
  uuid,
  bytea,
};

// For a type that is neither a domain nor an array.
Type type_of(uint32_t type_oid);
inline bool is_binary(Type type) { return type >= Type::boolean; }

struct Column {
  std::string name;
  Type type = Type::text;
  std::string type_name;
  bool not_null = false;
  Type element_type = Type::text;
  char element_delimiter = ',';
  uint32_t money_scale = 2;
  // With domains resolved to their base type.
  uint32_t type_oid = 0;
  int32_t type_modifier = -1;
  uint32_t element_oid = 0;
  bool masked =
      false;  // A rule under [columns] has made text of it, so its default is a secret too.
};

struct TableName {
  std::string schema;
  std::string name;

  std::string qualified() const { return schema + '.' + name; }
  friend std::strong_ordering operator<=>(const TableName&, const TableName&) = default;
};

class Table;
// What logical messages are rows of: the columns prefix and content, and an empty name.
const Table& message_table();

Error excluded_key_error(const std::string& column);

class Table {
 public:
  uint32_t oid = 0;
  TableName name;
  std::vector<Column> columns;
  std::vector<size_t> key;                     // Indexes into columns.
  std::optional<std::vector<size_t>> own_key;  // The table's own, if columns.key has replaced it.
  std::string partition;  // The partition that holds the rows, when `name` is an ancestor's.
  std::string excluded_key_column;  // If a filter has removed one, `key` is empty.
  std::string hint_problem;         // Why its rows lack hints.

  // A copy to change, without what has been derived from this one.
  Table variant() const {
    Table copy = *this;
    copy.derived_.clear();
    return copy;
  }

  // What a stage derives from the shape: made on first use by `make()`, and freed with the table.
  template <class Derived, class Make>
  Derived& derived(const Make& make) const {
    static constexpr char tag = 0;
    for (const auto& [owner, value] : derived_) {
      if (owner == &tag) return *static_cast<Derived*>(value.get());
    }
    auto made = std::make_shared<Derived>(make());
    derived_.emplace_back(&tag, made);
    return *made;
  }

 private:
  mutable std::vector<std::pair<const char*, std::shared_ptr<void>>> derived_;
};

}  // namespace pgsluice
