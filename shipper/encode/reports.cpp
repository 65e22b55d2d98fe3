#include "encode/reports.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/json_text.h"
#include "encode/metadata.h"

namespace pgsluice {
namespace {

// A message can quote a script's bytes, which need not be text.
std::string printable(std::string_view message) {
  std::string text(message);
  if (!is_utf8(text))
    std::replace_if(text.begin(), text.end(), [](char c) { return (c & 0x80) != 0; }, '?');
  return text;
}

void append_description(Buffer& out, const Table& table) {
  out.append(fmt::format(R"({{"schema":{},"table":{},"oid":{},"columns":[)",
                         json_string(table.name.schema), json_string(table.name.name), table.oid));
  for (const Column& column : table.columns) {
    out.append(fmt::format(R"({{"name":{},"type":{},"nullable":{}}},)", json_string(column.name),
                           json_string(column.type_name), !column.not_null));
  }
  close_object(out, ']');
  out.append(R"(,"key":[)");
  for (const size_t column : table.key) out.append(json_string(table.columns[column].name) + ',');
  close_object(out, ']');
  out.append('}');
}

void dead_letter_key(Buffer& out, const Change& change) {
  const std::string position =
      change.copied == Copied::no
          ? format_position(change.position)
          : fmt::format("copy:{}:{}", change.copy_id, change.copy_ordinal + 1);
  out.append(fmt::format(R"({{"table":{},"position":"{}"}})",
                         json_string(change.table->name.qualified()), position));
}

void append_dead_letter(Buffer& out, JsonRows& rows, const Change& change, std::string_view cause,
                        DeadLetterContent content) {
  constexpr size_t max_cause_bytes = 2000;
  dead_letter_key(out, change);
  out.truncate(out.size() - 1);
  out.append(fmt::format(R"(,"op":"{}","cause":{})", letter_of(change),
                         json_string(printable(cause.substr(0, max_cause_bytes)))));
  rows.use(*change.table, {});
  if (content >= DeadLetterContent::key) {
    out.append(R"(,"key":)");
    if (!rows.append_key(out, change.row())) out.append("null");
  }
  if (content == DeadLetterContent::row) {
    out.append(R"(,"row":)");
    append_object(out, change.row() != nullptr, [&] { rows.append_edited(out, change.row()); });
  }
  out.append('}');
}

}  // namespace

void append_table_key(Buffer& out, const Table& table) {
  out.append(fmt::format(R"({{"__table":{}}})", json_string(table.name.qualified())));
}

Encoded encode_description(Buffer& out, const Table& table) {
  return {out.slice([&] { append_table_key(out, table); }),
          out.slice([&] { append_description(out, table); })};
}

Encoded encode_dead_letter(Buffer& out, JsonRows& rows, const Change& change,
                           std::string_view cause, DeadLetterContent content) {
  return {out.slice([&] { dead_letter_key(out, change); }),
          out.slice([&] { append_dead_letter(out, rows, change, cause, content); })};
}

}  // namespace pgsluice
