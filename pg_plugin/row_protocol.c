/*
 * row_protocol.c
 *	  One RowMessage for each write, as decoderbufs sends them.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "debug_text.h"
#include "output.h"
#include "row_datum.h"

typedef struct RowProtocol
{
	Protocol protocol;
	LogicalDecodingContext *ctx;
	const Options *options;
	bool sent_begin;
} RowProtocol;

/* The parts of a message that are the same for each of a table's rows. */
typedef struct RowTable
{
	char *name;
	Pgsluice__DatumMessage *blanks;
	Pgsluice__TypeInfo **types;
} RowTable;

/* What the values of one change may take. */
typedef struct Budget
{
	size_t total;
	size_t per_value;
	size_t used;
	bool exceeded;
} Budget;

static void
prepare_column(RowTable *prepared, int index, const Column *column)
{
	Pgsluice__DatumMessage *blank = &prepared->blanks[index];
	Pgsluice__TypeInfo *type = palloc(sizeof(Pgsluice__TypeInfo));

	pgsluice__datum_message__init(blank);
	blank->column_name = utf8_name(quote_identifier(column->name));
	blank->has_column_type = true;
	blank->column_type = column->declared_type;
	blank->has_key_position = column->key_position > 0;
	blank->key_position = column->key_position;
	if (column->declared_type == MONEYOID)
	{
		blank->has_money_scale = true;
		blank->money_scale = money_scale();
	}

	pgsluice__type_info__init(type);
	type->modifier =
		utf8_name(format_type_with_typemod(column->declared_type, column->declared_modifier));
	type->value_optional = !column->not_null;
	prepared->types[index] = type;
}

static void *
prepare_table(Protocol *protocol, const CapturedTable *captured, void *previous)
{
	const Table *table = captured->table;
	RowTable *prepared = palloc(sizeof(RowTable));
	int count = list_length(table->columns);

	prepared->name = utf8_name(quote_qualified_identifier(table->schema, table->name));
	prepared->blanks = palloc(count * sizeof(Pgsluice__DatumMessage));
	prepared->types = palloc(count * sizeof(Pgsluice__TypeInfo *));
	for (int i = 0; i < count; i++)
		prepare_column(prepared, i, list_nth(table->columns, i));
	return prepared;
}

static Pgsluice__RowMessage
new_message(const ReorderBufferTXN *txn, Pgsluice__Op op)
{
	Pgsluice__RowMessage message = PGSLUICE__ROW_MESSAGE__INIT;

	message.has_op = true;
	message.op = op;
	message.has_transaction_id = true;
	if (txn != NULL)
	{
		message.transaction_id = txn->xid;
		message.has_commit_time = true;
		message.commit_time = unix_commit_time(txn);
	}
	return message;
}

static void
send_message(RowProtocol *self, const Pgsluice__RowMessage *message)
{
	/*
	 * Debezium finds its place after a restart by the LSNs that it sees, and refuses one that it
	 * did not note.  Operations that it does not know go out with none, and so cannot disturb it.
	 */
	bool stamp_lsn = !message->has_lsn;

	OutputPluginPrepareWrite(self->ctx, stamp_lsn);
	if (self->options->debug_mode)
		append_debug_text(self->ctx->out, &message->base);
	else
		append_packed(self->ctx->out, &message->base);
	OutputPluginWrite(self->ctx, stamp_lsn);
	reset_and_shrink(self->ctx->out);
}

static void
send_begin_once(RowProtocol *self, const ReorderBufferTXN *txn)
{
	XLogRecPtr location = self->ctx->write_location;
	Pgsluice__RowMessage message;

	if (self->sent_begin || txn == NULL)
		return;
	message = new_message(txn, PGSLUICE__OP__BEGIN);
	self->ctx->write_location = txn->first_lsn;
	send_message(self, &message);
	self->ctx->write_location = location;
	self->sent_begin = true;
}

static void
fill_datum(Pgsluice__DatumMessage *message, Column *column, const Row *row, Budget *budget)
{
	Datum datum = 0;
	Presence presence = row_logged_value(row, column, &datum);
	size_t limit = Min(budget->per_value, budget->total - budget->used);
	bool left_out = presence == PRESENT && !set_datum(message, column, datum, limit, &budget->used);

	budget->exceeded |= left_out;
	message->has_unavailable = left_out || presence == UNLOGGED;
	message->unavailable = message->has_unavailable;
	/* Debezium fails on datum_missing in an old row. */
	if (presence == UNCHANGED || (left_out && !row->is_old))
	{
		message->datum_case = PGSLUICE__DATUM_MESSAGE__DATUM_DATUM_MISSING;
		message->datum_missing = true;
	}
}

static size_t
fill_tuple(Pgsluice__DatumMessage ***tuple, const CapturedTable *captured, const Row *row,
		   Budget *budget)
{
	const RowTable *prepared = captured->prepared;
	int count = list_length(captured->table->columns);
	Pgsluice__DatumMessage *datums;

	if (row == NULL)
		return 0;
	datums = palloc(count * sizeof(Pgsluice__DatumMessage));
	*tuple = palloc(count * sizeof(Pgsluice__DatumMessage *));
	for (int i = 0; i < count; i++)
	{
		datums[i] = prepared->blanks[i];
		fill_datum(&datums[i], list_nth(captured->table->columns, i), row, budget);
		(*tuple)[i] = &datums[i];
	}
	return count;
}

/* Returns false if it had to leave a value out. */
static bool
fill_tuples(Pgsluice__RowMessage *message, const Change *change, size_t total, size_t per_value)
{
	Budget budget = {total, per_value, 0, false};

	message->n_old_tuple =
		fill_tuple(&message->old_tuple, change->captured, change->old_row, &budget);
	message->n_new_tuple =
		fill_tuple(&message->new_tuple, change->captured, change->new_row, &budget);
	return !budget.exceeded;
}

static void
fill_hints(Pgsluice__RowMessage *message, const Change *change)
{
	Hints before = hints_compute(&change->captured->hints, change->old_row);
	Hints after = hints_compute(&change->captured->hints, change->new_row);

	message->has_old_hash = before.has_hash;
	message->old_hash = before.hash;
	message->has_old_partition_hash = before.has_partition_hash;
	message->old_partition_hash = before.partition_hash;
	message->has_new_hash = after.has_hash;
	message->new_hash = after.hash;
	message->has_new_partition_hash = after.has_partition_hash;
	message->new_partition_hash = after.partition_hash;
}

static void
fill_rows(RowProtocol *self, Pgsluice__RowMessage *message, const Change *change)
{
	const Table *table = change->captured->table;
	size_t limit = self->options->max_row_bytes;

	if (!fill_tuples(message, change, limit, limit))
	{
		/* An equal share for each value keeps the small ones, such as the key. */
		fill_tuples(message, change, limit, limit / (message->n_old_tuple + message->n_new_tuple));
		message->has_too_large = true;
		message->too_large = true;
		log_too_large(&change->position, table, self->options->max_row_bytes);
	}
	fill_hints(message, change);

	/* decoderbufs sends no row here, except for a table whose identity index was dropped. */
	if (change->op == PGSLUICE__OP__UPDATE && !table->logs_old_rows &&
		table->replica_identity != REPLICA_IDENTITY_INDEX && !self->options->keyless_updates)
	{
		message->keyless_new_tuple = message->new_tuple;
		message->n_keyless_new_tuple = message->n_new_tuple;
		message->n_new_tuple = 0;
	}
	message->new_typeinfo = ((RowTable *) change->captured->prepared)->types;
	message->n_new_typeinfo = message->n_new_tuple;
}

static void
on_change(Protocol *protocol, const Change *change)
{
	RowProtocol *self = (RowProtocol *) protocol;
	const char *partition = change->captured->table->partition;
	Pgsluice__RowMessage message = new_message(change->position.txn, change->op);

	message.table = ((RowTable *) change->captured->prepared)->name;
	if (change->op != PGSLUICE__OP__TRUNCATE)
		fill_rows(self, &message, change);
	else
	{
		message.has_lsn = true;
		message.lsn = change->position.lsn;
		message.partition = partition != NULL ? utf8_name(partition) : NULL;
	}
	send_begin_once(self, change->position.txn);
	send_message(self, &message);
}

static void
on_message(Protocol *protocol, const Position *position, const char *prefix, Bytes content)
{
	RowProtocol *self = (RowProtocol *) protocol;
	Pgsluice__RowMessage message = new_message(position->txn, PGSLUICE__OP__MESSAGE);
	size_t limit = self->options->max_row_bytes;

	message.has_lsn = true;
	message.lsn = position->lsn;
	if (strlen(prefix) * MAX_CONVERSION_GROWTH + content.size <= limit)
	{
		message.message_prefix = utf8_name(prefix);
		message.has_message_content = true;
		message.message_content = (ProtobufCBinaryData){content.size, (uint8 *) content.data};
	}
	else
	{
		message.has_too_large = true;
		message.too_large = true;
		log_too_large(position, NULL, self->options->max_row_bytes);
	}
	send_begin_once(self, position->txn);
	send_message(self, &message);
}

static void
on_begin(Protocol *protocol, const ReorderBufferTXN *txn)
{
	RowProtocol *self = (RowProtocol *) protocol;

	self->sent_begin = false;
	if (self->options->empty_transactions)
		send_begin_once(self, txn);
}

static void
on_commit(Protocol *protocol, const ReorderBufferTXN *txn)
{
	RowProtocol *self = (RowProtocol *) protocol;
	Pgsluice__RowMessage message = new_message(txn, PGSLUICE__OP__COMMIT);

	report_progress(self->ctx, !self->sent_begin);
	if (self->sent_begin)
		send_message(self, &message);
}

Protocol *
row_protocol_create(LogicalDecodingContext *ctx, const Options *options)
{
	RowProtocol *self = palloc0(sizeof(RowProtocol));

	self->protocol = (Protocol){
		.prepare = prepare_table,
		.begin = on_begin,
		.change = on_change,
		.message = on_message,
		.commit = on_commit,
	};
	self->ctx = ctx;
	self->options = options;
	if (options->debug_mode)
		ctx->options.output_type = OUTPUT_PLUGIN_TEXTUAL_OUTPUT;
	return &self->protocol;
}
