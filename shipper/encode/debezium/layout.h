// The fields of a table's rows, after one pattern of a script's edits, and how each is written.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "encode/connect/serializer.h"
#include "encode/debezium/conversion.h"
#include "model/verdict.h"

namespace pgsluice {

struct Field {
  Column column;  // Made up for a value that a script adds or gives another type.
  Conversion conversion;
  std::optional<size_t> value{};        // Its place in a row.
  std::optional<size_t> edit{};         // Its place among the edits.
  std::optional<std::string> filler{};  // What stands for an unlogged value, if not null.
};

// The bytes that the field's conversion takes for a script's value, until the next call. Empty if
// the value does not fit the field.
std::optional<std::string_view> held_edit(const Edit& edit, const Field& field);

// A row that the script saw, or an update's old row, which must not show what it overwrote.
struct RowImage {
  const Row* row = nullptr;
  Edits edits{};
  bool edited = true;
};

struct Layout {
  std::vector<Field> fields;
  std::vector<size_t> key;  // Indexes into fields.
  std::string placeholder;
  // The encoder makes each when it first needs it.
  std::optional<Form> key_form{};
  std::optional<Form> value_form{};
  std::optional<Form> null_form{};

  std::vector<Schema> key_schemas() const;
  std::vector<Schema> row_schemas() const;

  bool has_key(const Row* row) const;
  // These write the fields, and not what surrounds them.
  void write_key(Writer& to, const RowImage& image) const;
  void write_row(Writer& to, const RowImage& image) const;

  // An unchanged value with no room for the placeholder is written as null.
  static bool hides_unchanged(const Field& field, const Row& row) {
    return !field.edit && field.value &&
           row.values[*field.value].state == Value::State::unchanged &&
           !field.conversion.write_placeholder;
  }
};

}  // namespace pgsluice
