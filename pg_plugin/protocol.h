/*
 * protocol.h
 *	  What a wire protocol does with the changes that pass the filters.
 */
#ifndef PGSLUICE_PROTOCOL_H
#define PGSLUICE_PROTOCOL_H

#include "replication/logical.h"

#include <pgsluice.pb-c.h>

#include "hints.h"

/* A table that is sent, with all that is worked out once for its rows. */
typedef struct CapturedTable
{
	Table *table;
	HintPlan hints;
	void *prepared; /* the protocol's own */
} CapturedTable;

/* Where a change lies.  The transaction is NULL for a non-transactional message. */
typedef struct Position
{
	const ReorderBufferTXN *txn;
	XLogRecPtr lsn;
	uint32 index; /* among the changes that share the LSN */
} Position;

/* A change to a table.  Either row may be NULL; a truncate has none. */
typedef struct Change
{
	Position position;
	Pgsluice__Op op;
	const CapturedTable *captured;
	const Row *old_row;
	const Row *new_row;
} Change;

/* Each protocol's state begins with this.  Calls run in a memory context that is soon reset. */
typedef struct Protocol Protocol;
struct Protocol
{
	/*
	 * Returns captured->prepared, allocated in the current memory context, which here is the
	 * table's.  previous is what it returned for the relation's last shape, or NULL.
	 */
	void *(*prepare)(Protocol *self, const CapturedTable *captured, void *previous);
	/* No change will refer to this result of prepare again.  May be NULL. */
	void (*retire)(Protocol *self, void *prepared);

	void (*begin)(Protocol *self, const ReorderBufferTXN *txn);
	void (*change)(Protocol *self, const Change *change);
	void (*message)(Protocol *self, const Position *position, const char *prefix, Bytes content);
	/* The filters dropped a change.  May be NULL. */
	void (*filtered)(Protocol *self, const Position *position);
	/* Called every so many changes, sent or not.  May be NULL. */
	void (*tick)(Protocol *self);
	void (*commit)(Protocol *self, const ReorderBufferTXN *txn);
};

/* These live as long as the current memory context. */
extern Protocol *row_protocol_create(LogicalDecodingContext *ctx, const Options *options);
extern Protocol *batch_protocol_create(LogicalDecodingContext *ctx, const Options *options,
									   bool streaming);

#endif
