// Finds the layout that a change needs. They are made once, and kept with the table.
#pragma once

#include "encode/debezium/layout.h"
#include "model/query.h"

namespace pgsluice {

class Layouts {
 public:
  // Throws a configuration Error for a placeholder that cannot be written.
  Layouts(OutputConfig output, Query query);

  // It lasts until the next call.
  Layout& of(const Change& change, Edits edits);

 private:
  struct Known;

  bool learn_from(Known& known, const Row* row, const Table& table) const;
  void lay_out_columns(Known& known, const Table& table) const;
  Layout& edited(Known& known, Edits edits);
  char choose_type(Known& known, const Edit& edit) const;
  Layout lay_out_edits(const Layout& plain, Edits edits, std::string_view choices) const;
  Field field_of(const Column& column, Conversion conversion, bool required) const;

  OutputConfig output_;
  Query query_;
  std::string placeholder_;
  bool has_schemas_;
  Buffer pattern_;
};

}  // namespace pgsluice
