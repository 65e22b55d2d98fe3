/*
 * batch.h
 *	  A Batch message while it is filled: one growing buffer for each of its arrays.
 */
#ifndef PGSLUICE_BATCH_H
#define PGSLUICE_BATCH_H

#include "lib/stringinfo.h"

#include "output.h"

typedef enum BatchArray
{
	DESCRIPTIONS, /* already packed */
	RETIRED_TABLE_IDS,
	COMMIT_LSNS,
	COMMIT_TIMES,
	XIDS,
	CHANGE_COUNTS,
	OPS,
	FLAGS,
	TABLE_IDS,
	LSNS,
	LSN_INDEXES,
	HASHES,
	PARTITION_HASHES,
	VALUE_CODES,
	VALUE_BYTES,
	UNCONVERTED_VALUES,
	BATCH_ARRAY_COUNT
} BatchArray;

typedef struct Batch
{
	StringInfoData arrays[BATCH_ARRAY_COUNT];
	uint64 filtered_changes;
} Batch;

/* What a change may have to take back, if it turns out too large. */
typedef struct BatchMark
{
	int value_codes;
	int value_bytes;
	int unconverted_values;
} BatchMark;

extern void batch_init(Batch *batch);

static inline void
batch_append(Batch *batch, BatchArray which, const void *data, size_t size)
{
	append_bytes(&batch->arrays[which], data, size);
}

static inline void
batch_append32(Batch *batch, BatchArray which, uint32 number)
{
	batch_append(batch, which, &number, sizeof(number));
}

static inline void
batch_append64(Batch *batch, BatchArray which, uint64 number)
{
	batch_append(batch, which, &number, sizeof(number));
}

/* The size of the arrays in memory, which is a little more than on the wire. */
extern size_t batch_size(const Batch *batch);

extern BatchMark batch_mark(const Batch *batch);
extern void batch_rewind(Batch *batch, BatchMark mark);

/* These return false if the values need more than *room bytes, which they reduce. */
extern bool batch_add_row(Batch *batch, const List *columns, const Row *row, size_t *room);
extern bool batch_add_message(Batch *batch, const char *prefix, Bytes content, size_t *room);

/* Appends the packed message to out, and empties the batch.  progress may be invalid. */
extern void batch_pack(Batch *batch, XLogRecPtr progress, bool caught_up, StringInfo out);

#endif
