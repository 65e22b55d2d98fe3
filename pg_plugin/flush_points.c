/*
 * flush_points.c
 *	  The idle callback that the output plugin API lacks, made by wrapping the WAL reader's
 *	  page_read, which is where a walsender waits.
 */
#include "postgres.h"

#include "compat.h"
#include "flush_points.h"

/* WAL for other databases can keep the reader busy for minutes without a callback. */
#define MAX_WAL_BYTES_BETWEEN_FLUSHES (UINT64CONST(4) * 1024 * 1024)

/* A walsender streams one slot at a time, and a new reader starts with its own page_read. */
static struct
{
	LogicalDecodingContext *ctx;
	XLogPageReadCB read_page;
	FlushCallback callback;
	void *arg;
	XLogRecPtr last_flush;
} wrapper;

static void
flush(XLogRecPtr progress, bool caught_up)
{
	LogicalDecodingContext *ctx = wrapper.ctx;

	/* The server sets these before each callback, so nothing needs them restored. */
	ctx->accept_writes = true;
	ctx->write_location = progress;
	ctx->write_xid = InvalidTransactionId;
	wrapper.callback(wrapper.arg, progress, caught_up);
	ctx->accept_writes = false;
	wrapper.last_flush = progress;
}

static int
flush_and_read_page(XLogReaderState *reader, XLogRecPtr page, int size, XLogRecPtr record,
					char *buffer)
{
	/* Still the end of the last record that was decoded, which is the walsender's sent position. */
	XLogRecPtr progress = reader->EndRecPtr;
	XLogRecPtr wal_end = readable_wal_end();
	bool caught_up = page + size > wal_end;

	if (caught_up || progress >= wrapper.last_flush + MAX_WAL_BYTES_BETWEEN_FLUSHES ||
		standbys_are_behind(wrapper.ctx->slot, wal_end))
		flush(progress, caught_up);
	return wrapper.read_page(reader, page, size, record, buffer);
}

void
flush_points_install(LogicalDecodingContext *ctx, FlushCallback callback, void *arg)
{
	wrapper.ctx = ctx;
	wrapper.read_page = ctx->reader->routine.page_read;
	wrapper.callback = callback;
	wrapper.arg = arg;
	wrapper.last_flush = ctx->slot->data.restart_lsn;
	ctx->reader->routine.page_read = flush_and_read_page;
}
