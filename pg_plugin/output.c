/*
 * output.c
 *	  What both protocols need to hand a message to the server.
 */
#include "postgres.h"

#include <malloc.h>

#include "output.h"

#define KEPT_BUFFER_BYTES (32 * 1024 * 1024)

void
append_packed(StringInfo buffer, const ProtobufCMessage *message)
{
	enlargeStringInfo(buffer, (int) protobuf_c_message_get_packed_size(message));
	buffer->len += (int) protobuf_c_message_pack(message, (uint8 *) buffer->data + buffer->len);
	buffer->data[buffer->len] = '\0';
}

void
reset_and_shrink(StringInfo buffer)
{
	if (unlikely(buffer->maxlen > KEPT_BUFFER_BYTES))
	{
		buffer->maxlen = 64 * 1024;
		buffer->data = repalloc(buffer->data, buffer->maxlen);
	}
	resetStringInfo(buffer);
}

/*
 * glibc would return a large value's memory to the kernel after each row, and fault it in again
 * for the next.  It can raise both thresholds this far by itself, but not for blocks under 128 kB.
 */
void
keep_freed_memory(void)
{
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, KEPT_BUFFER_BYTES / 2);
	mallopt(M_TRIM_THRESHOLD, KEPT_BUFFER_BYTES);
#endif
}

void
log_too_large(const Position *position, const Table *table, int limit)
{
	char *subject = table != NULL ? psprintf("a change to %s.%s", table->schema, table->name)
								  : "a logical message";

	ereport(
		LOG,
		errmsg("pgsluice left out values of %s at %X/%X", subject, LSN_FORMAT_ARGS(position->lsn)),
		errdetail("They exceed max-row-size, which is %d bytes.", limit),
		errhint("Raise max-row-size, or name the large column in exclude-columns."));
}
