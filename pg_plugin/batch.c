/*
 * batch.c
 *	  A Batch message while it is filled: one growing buffer for each of its arrays.
 */
#include "postgres.h"

#include "port/pg_bswap.h"
#include "utils/uuid.h"

#include "batch.h"

void
batch_init(Batch *batch)
{
	for (int i = 0; i < BATCH_ARRAY_COUNT; i++)
		initStringInfo(&batch->arrays[i]);
	batch->filtered_changes = 0;
}

size_t
batch_size(const Batch *batch)
{
	size_t size = 0;

	for (int i = 0; i < BATCH_ARRAY_COUNT; i++)
		size += batch->arrays[i].len;
	return size;
}

BatchMark
batch_mark(const Batch *batch)
{
	return (BatchMark){batch->arrays[VALUE_CODES].len, batch->arrays[VALUE_BYTES].len,
					   batch->arrays[UNCONVERTED_VALUES].len};
}

void
batch_rewind(Batch *batch, BatchMark mark)
{
	batch->arrays[VALUE_CODES].len = mark.value_codes;
	batch->arrays[VALUE_BYTES].len = mark.value_bytes;
	batch->arrays[UNCONVERTED_VALUES].len = mark.unconverted_values;
}

static pg_attribute_always_inline bool
add_bytes(Batch *batch, const void *data, size_t size, size_t *room)
{
	if (unlikely(size > *room))
		return false;
	*room -= size;
	batch_append32(batch, VALUE_CODES, PGSLUICE__VALUE_CODE__VALUE_BYTES + size);
	batch_append(batch, VALUE_BYTES, data, size);
	return true;
}

static inline bool
add_result(Batch *batch, ValueResult result, const Bytes *bytes, size_t *room)
{
	if (unlikely(result == RESULT_UNCONVERTED))
		batch_append32(batch, UNCONVERTED_VALUES, batch->arrays[VALUE_CODES].len / sizeof(uint32));
	return result != RESULT_TOO_LARGE && add_bytes(batch, bytes->data, bytes->size, room);
}

/* A float's datum holds its bits, so it is written as an integer of its width. */
static inline bool
add_value(Batch *batch, ValueType *type, Datum datum, size_t *room)
{
	Bytes bytes;

	switch (type->kind)
	{
		case KIND_BOOL:
			return add_bytes(batch, &(uint8){DatumGetBool(datum)}, 1, room);
		case KIND_16_BITS:
			return add_bytes(batch, &(uint16){pg_hton16(DatumGetUInt16(datum))}, 2, room);
		case KIND_32_BITS:
			return add_bytes(batch, &(uint32){pg_hton32(DatumGetUInt32(datum))}, 4, room);
		case KIND_64_BITS:
			return add_bytes(batch, &(uint64){pg_hton64(DatumGetUInt64(datum))}, 8, room);
		case KIND_UUID:
			return add_bytes(batch, DatumGetUUIDP(datum)->data, UUID_LEN, room);
		case KIND_BYTEA:
			return add_result(batch, value_content(datum, *room, &bytes), &bytes, room);
		case KIND_TEXT:
		case KIND_OUTPUT:
			return add_result(batch, value_text(type, datum, *room, &bytes), &bytes, room);
	}
	pg_unreachable();
}

bool
batch_add_row(Batch *batch, const List *columns, const Row *row, size_t *room)
{
	static const uint32 absent_codes[] = {
		[SQL_NULL] = PGSLUICE__VALUE_CODE__VALUE_NULL,
		[UNCHANGED] = PGSLUICE__VALUE_CODE__VALUE_UNCHANGED,
		[UNLOGGED] = PGSLUICE__VALUE_CODE__VALUE_UNLOGGED,
	};
	ListCell *cell;

	foreach(cell, columns)
	{
		Column *column = lfirst(cell);
		Datum datum = 0;
		Presence presence = row_value(row, column, &datum);

		if (presence != PRESENT)
			batch_append32(batch, VALUE_CODES, absent_codes[presence]);
		else if (!add_value(batch, &column->type, datum, room))
			return false;
	}
	return true;
}

bool
batch_add_message(Batch *batch, const char *prefix, Bytes content, size_t *room)
{
	Bytes text = {prefix, strlen(prefix)};

	return add_result(batch, utf8_convert(&text) ? RESULT_OK : RESULT_UNCONVERTED, &text, room) &&
		   add_bytes(batch, content.data, content.size, room);
}

#define LEND_ARRAY(field, which)                                                                   \
	(message.field = (void *) batch->arrays[which].data,                                           \
	 message.n_##field = batch->arrays[which].len / sizeof(*message.field))

void
batch_pack(Batch *batch, XLogRecPtr progress, bool caught_up, StringInfo out)
{
	Pgsluice__Batch message = PGSLUICE__BATCH__INIT;

	LEND_ARRAY(retired_table_ids, RETIRED_TABLE_IDS);
	LEND_ARRAY(commit_lsns, COMMIT_LSNS);
	LEND_ARRAY(commit_times, COMMIT_TIMES);
	LEND_ARRAY(xids, XIDS);
	LEND_ARRAY(change_counts, CHANGE_COUNTS);
	LEND_ARRAY(ops, OPS);
	LEND_ARRAY(flags, FLAGS);
	LEND_ARRAY(table_ids, TABLE_IDS);
	LEND_ARRAY(lsns, LSNS);
	LEND_ARRAY(lsn_indexes, LSN_INDEXES);
	LEND_ARRAY(hashes, HASHES);
	LEND_ARRAY(partition_hashes, PARTITION_HASHES);
	LEND_ARRAY(value_codes, VALUE_CODES);
	LEND_ARRAY(unconverted_values, UNCONVERTED_VALUES);
	message.values.data = (uint8 *) batch->arrays[VALUE_BYTES].data;
	message.values.len = batch->arrays[VALUE_BYTES].len;
	message.has_values = message.values.len > 0;
	message.progress_lsn = progress;
	message.has_progress_lsn = progress != InvalidXLogRecPtr;
	message.caught_up = caught_up;
	message.has_caught_up = caught_up;
	message.filtered_changes = batch->filtered_changes;
	message.has_filtered_changes = batch->filtered_changes > 0;

	appendBinaryStringInfo(out, batch->arrays[DESCRIPTIONS].data, batch->arrays[DESCRIPTIONS].len);
	append_packed(out, &message.base);

	for (int i = 0; i < BATCH_ARRAY_COUNT; i++)
		reset_and_shrink(&batch->arrays[i]);
	batch->filtered_changes = 0;
}
