/*
 * output.h
 *	  What both protocols need to hand a message to the server.
 */
#ifndef PGSLUICE_OUTPUT_H
#define PGSLUICE_OUTPUT_H

#include "protocol.h"

#define UNIX_EPOCH_DAYS (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE)
#define UNIX_EPOCH_MICROSECONDS (UNIX_EPOCH_DAYS * USECS_PER_DAY)

/* Microseconds since 1970. */
static inline int64
unix_commit_time(const ReorderBufferTXN *txn)
{
	return txn_commit_time(txn) + UNIX_EPOCH_MICROSECONDS;
}

/* Unlike appendBinaryStringInfo, it is inlined, and leaves room for a zero but writes none. */
static inline void
append_bytes(StringInfo buffer, const void *data, size_t size)
{
	if (unlikely(size >= (size_t) (buffer->maxlen - buffer->len)))
		enlargeStringInfo(buffer, (int) size);
	memcpy(buffer->data + buffer->len, data, size);
	buffer->len += (int) size;
}

extern void append_packed(StringInfo buffer, const ProtobufCMessage *message);

/* Empties a buffer, and frees the memory that an unusually large row made it take. */
extern void reset_and_shrink(StringInfo buffer);

/* For a walsender, whose process does nothing else. */
extern void keep_freed_memory(void);

/* Leaves a line in the server's log, so that no value goes missing without a trace. */
extern void log_too_large(const Position *position, const Table *table, int limit);

#endif
