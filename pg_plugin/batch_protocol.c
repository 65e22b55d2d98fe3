/*
 * batch_protocol.c
 *	  Puts many changes in one write, and decides when that write goes out.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "batch.h"
#include "flush_points.h"
#include "output.h"
#include "table_description.h"

/* How long a transaction that is mostly filtered out may keep the reader without a batch. */
#define MAX_SILENCE_MS 1000

typedef struct BatchProtocol
{
	Protocol protocol;
	LogicalDecodingContext *ctx;
	const Options *options;
	bool streams;
	bool holds;

	Batch batch;
	bool has_transaction; /* the batch has an entry for the one being decoded */
	uint32 last_table_id;

	XLogRecPtr sent_progress;
	bool sent_caught_up; /* in the last batch */
	TimestampTz sent_at;
} BatchProtocol;

typedef struct BatchTable
{
	uint32 id;
	List *columns;
	Bytes description;
	bool is_described; /* to the reader */
} BatchTable;

static void
send_batch(BatchProtocol *self, XLogRecPtr progress, bool caught_up)
{
	OutputPluginPrepareWrite(self->ctx, true);
	batch_pack(&self->batch, progress, caught_up, self->ctx->out);
	OutputPluginWrite(self->ctx, true);
	reset_and_shrink(self->ctx->out);

	self->has_transaction = false;
	self->sent_progress = Max(self->sent_progress, progress);
	self->sent_caught_up = caught_up;
	self->sent_at = GetCurrentTimestamp();
}

static bool
is_full(const BatchProtocol *self)
{
	return batch_size(&self->batch) >= (size_t) self->options->batch_bytes;
}

static void
on_flush_point(void *arg, XLogRecPtr progress, bool caught_up)
{
	BatchProtocol *self = arg;

	if (progress > self->sent_progress || (caught_up && !self->sent_caught_up) ||
		batch_size(&self->batch) > 0)
		send_batch(self, progress, caught_up);
}

static void
retire_table(Protocol *protocol, void *prepared)
{
	BatchTable *table = prepared;

	if (table->is_described)
		batch_append32(&((BatchProtocol *) protocol)->batch, RETIRED_TABLE_IDS, table->id);
}

static void *
prepare_table(Protocol *protocol, const CapturedTable *captured, void *previous)
{
	BatchProtocol *self = (BatchProtocol *) protocol;
	BatchTable *table = palloc0(sizeof(BatchTable));
	BatchTable *before = previous;
	ListCell *cell;

	foreach(cell, captured->table->columns)
	{
		if (!((Column *) lfirst(cell))->is_virtual)
			table->columns = lappend(table->columns, lfirst(cell));
	}

	/* Most invalidations change nothing that the reader can see. */
	if (before != NULL)
	{
		table->id = before->id;
		table->is_described = before->is_described;
		table->description = pack_description(captured, table->columns, table->id);
		if (table->description.size == before->description.size &&
			memcmp(table->description.data, before->description.data, before->description.size) ==
				0)
			return table;
		retire_table(protocol, before);
	}
	table->id = ++self->last_table_id;
	table->is_described = false;
	table->description = pack_description(captured, table->columns, table->id);
	return table;
}

static void
enter_transaction(BatchProtocol *self, const Position *position)
{
	const ReorderBufferTXN *txn = position->txn;

	if (self->has_transaction)
		return;
	batch_append64(&self->batch, COMMIT_LSNS, txn ? txn->final_lsn : position->lsn - 1);
	batch_append64(&self->batch, COMMIT_TIMES, txn ? unix_commit_time(txn) : 0);
	batch_append32(&self->batch, XIDS, txn ? txn->xid : InvalidTransactionId);
	batch_append32(&self->batch, CHANGE_COUNTS, 0);
	self->has_transaction = true;
}

/* Ends a transaction, or a non-transactional message, whose record ends at this LSN. */
static void
leave_transaction(BatchProtocol *self, XLogRecPtr end)
{
	bool has_entry = self->has_transaction;

	self->has_transaction = false;
	if (self->holds ? is_full(self) : has_entry)
		send_batch(self, end, false);
}

/* A full batch waits for what follows, so that the commit can still put its marker in it. */
static void
begin_change(BatchProtocol *self, const Position *position)
{
	if (self->has_transaction && is_full(self))
		send_batch(self, InvalidXLogRecPtr, false);
	enter_transaction(self, position);
}

static void
end_change(BatchProtocol *self, const Position *position, Pgsluice__Op op, uint32 flags,
		   uint32 table_id)
{
	Batch *batch = &self->batch;
	StringInfo counts = &batch->arrays[CHANGE_COUNTS];

	((uint32 *) (counts->data + counts->len))[-1]++;
	batch_append32(batch, OPS, op);
	batch_append32(batch, FLAGS, flags);
	batch_append32(batch, TABLE_IDS, table_id);
	batch_append64(batch, LSNS, position->txn ? position->lsn : InvalidXLogRecPtr);
	batch_append32(batch, LSN_INDEXES, position->index);
}

/* Returns the flags that announce the row, as if it were an old one. */
static uint32
add_hints(Batch *batch, const HintPlan *plan, const Row *row)
{
	uint32 flags = PGSLUICE__CHANGE_FLAG__CHANGE_HAS_OLD_ROW;
	Hints hints;

	if (row == NULL)
		return 0;
	hints = hints_compute(plan, row);
	if (hints.has_hash)
	{
		batch_append32(batch, HASHES, hints.hash);
		flags |= PGSLUICE__CHANGE_FLAG__CHANGE_HAS_OLD_HASH;
	}
	if (hints.has_partition_hash)
	{
		batch_append64(batch, PARTITION_HASHES, hints.partition_hash);
		flags |= PGSLUICE__CHANGE_FLAG__CHANGE_HAS_OLD_PARTITION_HASH;
	}
	return flags;
}

static void
on_change(Protocol *protocol, const Change *change)
{
	BatchProtocol *self = (BatchProtocol *) protocol;
	Batch *batch = &self->batch;
	BatchTable *table = change->captured->prepared;
	size_t room = self->options->max_row_bytes;
	BatchMark mark;
	uint32 flags;

	begin_change(self, &change->position);
	if (unlikely(!table->is_described))
	{
		batch_append(batch, DESCRIPTIONS, table->description.data, table->description.size);
		table->is_described = true;
	}

	mark = batch_mark(batch);
	if ((change->old_row == NULL || batch_add_row(batch, table->columns, change->old_row, &room)) &&
		(change->new_row == NULL || batch_add_row(batch, table->columns, change->new_row, &room)))
	{
		/* Each flag of a new row is the bit above the old row's. */
		flags = add_hints(batch, &change->captured->hints, change->old_row);
		flags |= add_hints(batch, &change->captured->hints, change->new_row) << 1;
	}
	else
	{
		batch_rewind(batch, mark);
		flags = PGSLUICE__CHANGE_FLAG__CHANGE_TOO_LARGE;
		log_too_large(&change->position, change->captured->table, self->options->max_row_bytes);
	}
	end_change(self, &change->position, change->op, flags, table->id);
}

static void
on_message(Protocol *protocol, const Position *position, const char *prefix, Bytes content)
{
	BatchProtocol *self = (BatchProtocol *) protocol;
	size_t room = self->options->max_row_bytes;
	uint32 flags = 0;
	BatchMark mark;

	begin_change(self, position);
	mark = batch_mark(&self->batch);
	if (!batch_add_message(&self->batch, prefix, content, &room))
	{
		batch_rewind(&self->batch, mark);
		flags = PGSLUICE__CHANGE_FLAG__CHANGE_TOO_LARGE;
		log_too_large(position, NULL, self->options->max_row_bytes);
	}
	end_change(self, position, PGSLUICE__OP__MESSAGE, flags, 0);
	if (position->txn == NULL)
		leave_transaction(self, position->lsn);
}

static void
on_filtered(Protocol *protocol, const Position *position)
{
	BatchProtocol *self = (BatchProtocol *) protocol;

	self->batch.filtered_changes++;
	if (position->txn != NULL)
		enter_transaction(self, position);
}

static void
on_tick(Protocol *protocol)
{
	BatchProtocol *self = (BatchProtocol *) protocol;

	if (self->streams &&
		TimestampDifferenceExceeds(self->sent_at, GetCurrentTimestamp(), MAX_SILENCE_MS))
		send_batch(self, InvalidXLogRecPtr, false);
}

static void
on_begin(Protocol *protocol, const ReorderBufferTXN *txn)
{
	BatchProtocol *self = (BatchProtocol *) protocol;

	if (self->options->empty_transactions)
		enter_transaction(self, &(Position){.txn = txn});
}

static void
on_commit(Protocol *protocol, const ReorderBufferTXN *txn)
{
	BatchProtocol *self = (BatchProtocol *) protocol;

	/* Never as skipped: the keepalive for that could pass held rows, and markers do its job. */
	report_progress(self->ctx, false);
	leave_transaction(self, txn->end_lsn);
}

Protocol *
batch_protocol_create(LogicalDecodingContext *ctx, const Options *options, bool streaming)
{
	BatchProtocol *self = palloc0(sizeof(BatchProtocol));

	self->protocol = (Protocol){
		.prepare = prepare_table,
		.retire = retire_table,
		.begin = on_begin,
		.change = on_change,
		.message = on_message,
		.filtered = on_filtered,
		.tick = on_tick,
		.commit = on_commit,
	};
	self->ctx = ctx;
	self->options = options;
	self->streams = streaming;
	self->holds = streaming && options->hold;
	self->sent_at = GetCurrentTimestamp();
	batch_init(&self->batch);
	if (streaming)
		flush_points_install(ctx, on_flush_point, self);
	return &self->protocol;
}
