/*
 * plugin.c
 *	  The output plugin's callbacks: they number each change, filter it, and pass it to a protocol.
 */
#include "postgres.h"

#include "access/xact.h"
#include "replication/origin.h"
#include "replication/output_plugin.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/resowner.h"

#include "catalog_scan.h"
#include "output.h"
#include "pattern.h"
#include "stored_options.h"
#include "table_cache.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_output_plugin_init(OutputPluginCallbacks *callbacks);

/* Tells this library from the original when it is installed as decoderbufs. */
extern PGDLLEXPORT const bool pgsluice_reads_stored_options;
const bool pgsluice_reads_stored_options = true;

#define CHANGES_PER_TICK 128

typedef struct Decoder
{
	LogicalDecodingContext *ctx;
	const Options *options;
	Protocol *protocol;
	TableCache *tables;
	MemoryContext scratch; /* reset after each callback */

	bool origin_is_excluded; /* of the transaction being decoded */
	Position last_position;
	uint32 changes_since_tick;
	Row old_row;
	Row new_row;
} Decoder;

/* Reads the catalog as it is now, not as it was where the slot stands. */
static Options *
load_options(LogicalDecodingContext *ctx)
{
	MemoryContext memory = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	bool own_transaction = !IsTransactionState();
	List *given = ctx->output_plugin_options;
	Options *options;

	if (own_transaction)
	{
		StartTransactionCommand();
		MemoryContextSwitchTo(memory);
	}
	utf8_prepare();
	options = options_parse(stored_options_read(NameStr(ctx->slot->data.name)), given);
	/* A stored value was checked when it was set, and the reader could do nothing about it. */
	if (options_mention(given, "hash-columns"))
		refuse_unlogged_hash_columns(options, false);
	if (own_transaction)
	{
		CommitTransactionCommand();
		MemoryContextSwitchTo(memory);
		CurrentResourceOwner = owner;
	}

	/* What this, or an earlier query on the connection, has cached is too new for old rows. */
	InvalidateSystemCaches();
	return options;
}

static void
on_startup(LogicalDecodingContext *ctx, OutputPluginOptions *output, bool creating_slot)
{
	MemoryContext memory = AllocSetContextCreate(ctx->context, "pgsluice", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Decoder *decoder = palloc0(sizeof(Decoder));

	/*
	 * The SQL functions confirm all that they have read, so nothing may be held back from them.
	 * They can run in a walsender too; only a real stream has update_progress.
	 */
	bool streaming = ctx->update_progress != NULL && !creating_slot;

	output->output_type = OUTPUT_PLUGIN_BINARY_OUTPUT;
	tolerate_stray_stream_aborts(ctx);
	if (streaming)
		keep_freed_memory();
	decoder->ctx = ctx;
	/* Creating a slot sends nothing, and a snapshot taken now would spoil the one it exports. */
	decoder->options = creating_slot ? options_parse(NIL, NIL) : load_options(ctx);
	decoder->protocol = decoder->options->batch_protocol != 0
							? batch_protocol_create(ctx, decoder->options, streaming)
							: row_protocol_create(ctx, decoder->options);
	decoder->tables = table_cache_create(decoder->options, decoder->protocol);
	decoder->scratch = AllocSetContextCreate(memory, "pgsluice change", ALLOCSET_DEFAULT_SIZES);
	decoder->old_row.is_old = true;
	ctx->output_plugin_private = decoder;
	MemoryContextSwitchTo(caller);
}

static inline void
leave_scratch(Decoder *decoder, MemoryContext caller)
{
	MemoryContextSwitchTo(caller);
	MemoryContextReset(decoder->scratch);
}

/* Counts every change, so that a position does not depend on the options. */
static Position
next_position(Decoder *decoder, const ReorderBufferTXN *txn, XLogRecPtr lsn)
{
	Position *last = &decoder->last_position;

	/* A long run of filtered changes would otherwise leave the connection to time out. */
	if (unlikely(++decoder->changes_since_tick >= CHANGES_PER_TICK))
	{
		decoder->changes_since_tick = 0;
		report_progress(decoder->ctx, false);
		if (decoder->protocol->tick != NULL)
			decoder->protocol->tick(decoder->protocol);
	}
	*last = (Position){txn, lsn, lsn == last->lsn ? last->index + 1 : 0};
	return *last;
}

static void
count_filtered(Decoder *decoder, const Position *position)
{
	if (decoder->protocol->filtered != NULL)
		decoder->protocol->filtered(decoder->protocol, position);
}

static bool
is_excluded_origin(const Options *options, RepOriginId origin)
{
	char *name;

	if (options->exclude_origins == NIL || origin == InvalidRepOriginId)
		return false;
	if (origin == DoNotReplicateId || !replorigin_by_oid(origin, true, &name))
		name = "";
	return any_pattern_matches(options->exclude_origins, name);
}

static void
on_begin(LogicalDecodingContext *ctx, ReorderBufferTXN *txn)
{
	Decoder *decoder = ctx->output_plugin_private;
	MemoryContext caller = MemoryContextSwitchTo(decoder->scratch);

	decoder->last_position.lsn = InvalidXLogRecPtr;
	decoder->origin_is_excluded = is_excluded_origin(decoder->options, txn->origin_id);
	decoder->protocol->begin(decoder->protocol, txn);
	leave_scratch(decoder, caller);
}

static void
on_commit(LogicalDecodingContext *ctx, ReorderBufferTXN *txn, XLogRecPtr commit_lsn)
{
	Decoder *decoder = ctx->output_plugin_private;
	MemoryContext caller = MemoryContextSwitchTo(decoder->scratch);

	decoder->protocol->commit(decoder->protocol, txn);
	leave_scratch(decoder, caller);
}

static Pgsluice__Op
op_of(const ReorderBufferChange *change)
{
	switch (change->action)
	{
		case REORDER_BUFFER_CHANGE_INSERT:
			return PGSLUICE__OP__INSERT;
		case REORDER_BUFFER_CHANGE_UPDATE:
			return PGSLUICE__OP__UPDATE;
		case REORDER_BUFFER_CHANGE_DELETE:
			return PGSLUICE__OP__DELETE;
		default:
			elog(ERROR, "unexpected kind of row change: %d", (int) change->action);
	}
}

static const Row *
deform(Row *row, HeapTuple tuple, Relation relation)
{
	if (tuple == NULL)
		return NULL;
	heap_deform_tuple(tuple, RelationGetDescr(relation), row->values, row->nulls);
	return row;
}

static void
on_change(LogicalDecodingContext *ctx, ReorderBufferTXN *txn, Relation relation,
		  ReorderBufferChange *logged)
{
	Decoder *decoder = ctx->output_plugin_private;
	MemoryContext caller = MemoryContextSwitchTo(decoder->scratch);
	Change change = {next_position(decoder, txn, logged->lsn), op_of(logged)};

	if (!decoder->origin_is_excluded && (decoder->options->operations & (1 << change.op)))
		change.captured = table_cache_get(decoder->tables, relation);
	if (change.captured == NULL)
		count_filtered(decoder, &change.position);
	else
	{
		change.old_row =
			deform(&decoder->old_row, CHANGE_TUPLE(logged->data.tp.oldtuple), relation);
		change.new_row =
			deform(&decoder->new_row, CHANGE_TUPLE(logged->data.tp.newtuple), relation);
		decoder->new_row.old = change.old_row;
		decoder->protocol->change(decoder->protocol, &change);
	}
	leave_scratch(decoder, caller);
}

static bool
is_partitioned(Relation relation)
{
	return relation->rd_rel->relkind == RELKIND_PARTITIONED_TABLE;
}

/* The OIDs of the truncated tables that are partitioned and captured. */
static List *
captured_parents(Decoder *decoder, Relation relations[], int count)
{
	List *parents = NIL;

	for (int i = 0; i < count; i++)
	{
		if (is_partitioned(relations[i]) && table_cache_get(decoder->tables, relations[i]) != NULL)
			parents = lappend_oid(parents, RelationGetRelid(relations[i]));
	}
	return parents;
}

static bool
has_ancestor_among(const Table *table, const List *relids)
{
	ListCell *cell;

	foreach(cell, table->ancestors)
	{
		if (list_member_oid(relids, lfirst_oid(cell)))
			return true;
	}
	return false;
}

/* The WAL lists a partitioned table and all its partitions, but the reader knows only one kind. */
static void
on_truncate(LogicalDecodingContext *ctx, ReorderBufferTXN *txn, int count, Relation relations[],
			ReorderBufferChange *logged)
{
	Decoder *decoder = ctx->output_plugin_private;
	MemoryContext caller = MemoryContextSwitchTo(decoder->scratch);
	bool wanted = decoder->options->truncate && !decoder->origin_is_excluded;
	bool names_roots = decoder->options->partition_names == PARTITION_NAMES_ROOT;
	List *parents = wanted && names_roots ? captured_parents(decoder, relations, count) : NIL;

	for (int i = 0; i < count; i++)
	{
		Change change = {next_position(decoder, txn, logged->lsn), PGSLUICE__OP__TRUNCATE};

		if (wanted && (names_roots || !is_partitioned(relations[i])))
			change.captured = table_cache_get(decoder->tables, relations[i]);
		if (change.captured == NULL)
			count_filtered(decoder, &change.position);
		else if (!has_ancestor_among(change.captured->table, parents))
			decoder->protocol->change(decoder->protocol, &change);
	}
	leave_scratch(decoder, caller);
}

/* A non-transactional message arrives outside any transaction, where no catalog can be read. */
static void
on_message(LogicalDecodingContext *ctx, ReorderBufferTXN *txn, XLogRecPtr lsn, bool transactional,
		   const char *prefix, Size size, const char *content)
{
	Decoder *decoder = ctx->output_plugin_private;
	MemoryContext caller = MemoryContextSwitchTo(decoder->scratch);
	Position position = transactional ? next_position(decoder, txn, lsn) : (Position){NULL, lsn, 0};

	if ((transactional && decoder->origin_is_excluded) ||
		!any_pattern_matches(decoder->options->include_messages, prefix) ||
		any_pattern_matches(decoder->options->exclude_messages, prefix))
		count_filtered(decoder, &position);
	else
		decoder->protocol->message(decoder->protocol, &position, prefix, (Bytes){content, size});
	leave_scratch(decoder, caller);
}

/* With no stream or two-phase callbacks, the server hands over only committed transactions. */
void
_PG_output_plugin_init(OutputPluginCallbacks *callbacks)
{
	callbacks->startup_cb = on_startup;
	callbacks->begin_cb = on_begin;
	callbacks->change_cb = on_change;
	callbacks->truncate_cb = on_truncate;
	callbacks->message_cb = on_message;
	callbacks->commit_cb = on_commit;
}
