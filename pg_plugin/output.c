/*
 * output.c
 *	  What both protocols need to hand a message to the server.
 */
#include "postgres.h"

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
