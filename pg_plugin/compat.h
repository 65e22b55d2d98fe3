/*
 * compat.h
 *	  Every difference between the supported server versions.
 */
#ifndef PGSLUICE_COMPAT_H
#define PGSLUICE_COMPAT_H

#include "access/xlog.h"
#include "catalog/pg_attribute.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "replication/logical.h"
#include "replication/reorderbuffer.h"
#include "replication/slot.h"

#if PG_VERSION_NUM < 140004
#error "pgsluice needs PostgreSQL 14.4 or later"
#endif

#if PG_VERSION_NUM >= 150000
#include "access/xlogrecovery.h"
#endif
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

/* Before 16, a walker's type has an empty parameter list, which in C23 means no parameters. */
#if PG_VERSION_NUM < 160000
#define AS_WALKER(function) ((void *) (function))
#else
#define AS_WALKER(function) (function)
#endif

/* Before 15, a "char" with its high bit set is output as that byte, in any encoding. */
#define OUTPUT_TEXT_MAY_BE_INVALID (PG_VERSION_NUM < 150000)

static inline TimestampTz
txn_commit_time(const ReorderBufferTXN *txn)
{
#if PG_VERSION_NUM >= 150000
	return txn->xact_time.commit_time;
#else
	return txn->commit_time;
#endif
}

#if PG_VERSION_NUM >= 170000
#define CHANGE_TUPLE(tuple) (tuple)
#else
#define CHANGE_TUPLE(buffer) ((buffer) ? &(buffer)->tuple : NULL)
#endif

static inline void
report_progress(LogicalDecodingContext *ctx, bool skipped_transaction)
{
#if PG_VERSION_NUM >= 150000
	OutputPluginUpdateProgress(ctx, skipped_transaction);
#else
	OutputPluginUpdateProgress(ctx);
#endif
}

/* Where the WAL that a walsender may read ends. */
static inline XLogRecPtr
readable_wal_end(void)
{
	if (RecoveryInProgress())
		return GetXLogReplayRecPtr(NULL);
#if PG_VERSION_NUM >= 150000
	return GetFlushRecPtr(NULL);
#else
	return GetFlushRecPtr();
#endif
}

/* Whether synchronized_standby_slots may hold the walsender back from WAL that is readable. */
static inline bool
standbys_are_behind(const ReplicationSlot *slot, XLogRecPtr wal_end)
{
#if PG_VERSION_NUM >= 170000
	return slot->data.failover && !StandbySlotsHaveCaughtup(wal_end, DEBUG2);
#else
	return false;
#endif
}

static inline void
ignore_stream_abort(LogicalDecodingContext *ctx, ReorderBufferTXN *txn, XLogRecPtr lsn)
{
}

/*
 * When 18 discards a large aborted transaction, it marks the subtransactions as streamed, and
 * then raises an error on every retry if the plugin has no callback for their abort.  Call this
 * from the startup callback: registered earlier, a stream callback would turn streaming on.
 */
static inline void
tolerate_stray_stream_aborts(LogicalDecodingContext *ctx)
{
#if PG_VERSION_NUM >= 180000
	ctx->callbacks.stream_abort_cb = ignore_stream_abort;
#endif
}

static inline bool
attribute_is_virtual(const FormData_pg_attribute *attribute)
{
#if PG_VERSION_NUM >= 180000
	return attribute->attgenerated == ATTRIBUTE_GENERATED_VIRTUAL;
#else
	return false;
#endif
}

/* Prepares a set-returning function to put its rows in a tuplestore. */
static inline ReturnSetInfo *
begin_result_set(FunctionCallInfo fcinfo)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

#if PG_VERSION_NUM >= 150001
	InitMaterializedSRF(fcinfo, 0);
#else
	MemoryContext caller = MemoryContextSwitchTo(result->econtext->ecxt_per_query_memory);

	get_call_result_type(fcinfo, NULL, &result->setDesc);
	result->returnMode = SFRM_Materialize;
	result->setResult = tuplestore_begin_heap(true, false, work_mem);
	MemoryContextSwitchTo(caller);
#endif
	return result;
}

#endif
