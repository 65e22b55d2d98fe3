#include "encode/json_rows.h"

#include <algorithm>

#include "base/json_text.h"

namespace pgsluice {

void JsonRows::use(const Table& table, Edits edits) {
  table_ = &table;
  labels_ = &table.derived<Labels>([&] {
    Labels labels;
    for (const Column& column : table.columns)
      labels.columns.push_back(json_string(column.name) + ':');
    return labels;
  });
  edits_ = edits;
  if (edits.empty()) return;
  by_column_.assign(table.columns.size(), nullptr);
  for (const Edit& edit : edits) {
    if (edit.column) by_column_[*edit.column] = &edit;
  }
}

bool JsonRows::append_key(Buffer& out, const Row* row) {
  const std::vector<size_t>& key = table_->key;
  const auto known = [&](size_t column) { return row->values[column].known(); };
  if (row == nullptr || key.empty() || !std::all_of(key.begin(), key.end(), known)) return false;
  append_object(out, true, [&] {
    for (const size_t column : key) append_column(out, column, row);
  });
  return true;
}

void JsonRows::append_edited(Buffer& out, const Row* row) {
  for (size_t column = 0; column < table_->columns.size(); ++column)
    append_column(out, column, row);
  for (const Edit& edit : edits_) {
    if (!edit.column) append_edit(out, edit);
  }
}

void JsonRows::append_unedited(Buffer& out, const Row& row) {
  for (size_t column = 0; column < row.values.size(); ++column) {
    if (edit_of(column) == nullptr) append_column(out, column, &row);
  }
}

void JsonRows::append_unchanged(Buffer& out, std::string_view label, const Row* row) {
  if (row == nullptr) return;
  bool any = false;
  for (size_t column = 0; column < row->values.size(); ++column) {
    if (row->values[column].state != Value::State::unchanged || edit_of(column) != nullptr)
      continue;
    if (!std::exchange(any, true)) {
      out.append(label);
      out.append('[');
    }
    append_json_string(out, table_->columns[column].name);
    out.append(',');
  }
  if (!any) return;
  close_object(out, ']');
  out.append(',');
}

void JsonRows::append_column(Buffer& out, size_t column, const Row* row) {
  if (const Edit* edit = edit_of(column)) return append_edit(out, *edit);
  if (row == nullptr || !row->values[column].known()) return;
  out.append(labels_->columns[column]);
  values_.append(out, table_->columns[column], row->values[column]);
  out.append(',');
}

void JsonRows::append_edit(Buffer& out, const Edit& edit) {
  if (edit.action == Edit::Action::remove) return;
  static const Column added;
  append_json_string(out, edit.name);
  out.append(':');
  if (edit.action == Edit::Action::set_null) {
    out.append("null");
  } else {
    values_.append(out, edit.type, edit.column ? table_->columns[*edit.column] : added, edit.bytes);
  }
  out.append(',');
}

}  // namespace pgsluice
