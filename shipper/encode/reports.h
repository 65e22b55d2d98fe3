// Descriptions of tables and dead letters, which are readable JSON under any settings.
#pragma once

#include "encode/encoder.h"
#include "encode/json_rows.h"

namespace pgsluice {

// `{"__table":"schema.name"}`, the key of a record about a whole table.
void append_table_key(Buffer& out, const Table& table);

Encoded encode_description(Buffer& out, const Table& table);
Encoded encode_dead_letter(Buffer& out, JsonRows& rows, const Change& change,
                           std::string_view cause, DeadLetterContent content);

}  // namespace pgsluice
