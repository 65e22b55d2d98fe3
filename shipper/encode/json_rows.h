// Rows and keys as JSON objects, with a script's edits applied.
#pragma once

#include <vector>

#include "base/json_text.h"
#include "encode/readable_json.h"
#include "model/verdict.h"

namespace pgsluice {

// Each call appends members, each with a comma after it. close_object() turns the last into "}".
class JsonRows {
 public:
  // These apply to the calls that follow.
  void use(const Table& table, Edits edits);

  // The whole object. False, with nothing appended, if the table has no key or the row lacks part
  // of it.
  bool append_key(Buffer& out, const Row* row);
  // The row that the script saw. It may be null.
  void append_edited(Buffer& out, const Row* row);
  // An update's old row, which must not show what the script overwrote or removed.
  void append_unedited(Buffer& out, const Row& row);
  // `label` and the names of the unchanged values, unless there are none.
  void append_unchanged(Buffer& out, std::string_view label, const Row* row);

 private:
  struct Labels {
    std::vector<std::string> columns;  // Each name in quotes, with its colon.
  };

  const Edit* edit_of(size_t column) const { return edits_.empty() ? nullptr : by_column_[column]; }
  void append_column(Buffer& out, size_t column, const Row* row);
  void append_edit(Buffer& out, const Edit& edit);

  const Table* table_ = nullptr;
  const Labels* labels_ = nullptr;
  Edits edits_;
  std::vector<const Edit*> by_column_;
  ReadableJson values_;
};

template <class Members>
void append_object(Buffer& out, bool present, const Members& members) {
  if (!present) return out.append("null");
  out.append('{');
  members();
  close_object(out);
}

}  // namespace pgsluice
