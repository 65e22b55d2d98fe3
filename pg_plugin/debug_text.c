/*
 * debug_text.c
 *	  Writes a RowMessage as one line of text, for the option debug-mode.
 *
 * It follows the message's descriptor, so it shows exactly the fields that would be packed.
 */
#include "postgres.h"

#include "common/shortest_dec.h"

#include "debug_text.h"

#define MAX_SHOWN_BYTES 1024

static void
append_quoted(StringInfo out, const uint8 *data, size_t size)
{
	appendStringInfoChar(out, '"');
	for (size_t i = 0; i < Min(size, MAX_SHOWN_BYTES); i++)
	{
		if (data[i] < ' ' || data[i] > '~')
			appendStringInfo(out, "\\x%02x", data[i]);
		else
			appendStringInfo(out, data[i] == '"' || data[i] == '\\' ? "\\%c" : "%c", data[i]);
	}
	appendStringInfoString(out, size > MAX_SHOWN_BYTES ? "\"..." : "\"");
}

static void
append_field(StringInfo out, const ProtobufCFieldDescriptor *field, const void *value)
{
	const ProtobufCBinaryData *bytes = value;

	appendStringInfo(out, "%s: ", field->name);
	switch (field->type)
	{
		case PROTOBUF_C_TYPE_INT32:
			appendStringInfo(out, "%d", *(const int32 *) value);
			break;
		case PROTOBUF_C_TYPE_UINT32:
		case PROTOBUF_C_TYPE_FIXED32:
			appendStringInfo(out, "%u", *(const uint32 *) value);
			break;
		case PROTOBUF_C_TYPE_INT64:
			appendStringInfo(out, INT64_FORMAT, *(const int64 *) value);
			break;
		case PROTOBUF_C_TYPE_UINT64:
		case PROTOBUF_C_TYPE_FIXED64:
			appendStringInfo(out, UINT64_FORMAT, *(const uint64 *) value);
			break;
		case PROTOBUF_C_TYPE_FLOAT:
			appendStringInfoString(out, float_to_shortest_decimal(*(const float *) value));
			break;
		case PROTOBUF_C_TYPE_DOUBLE:
			appendStringInfoString(out, double_to_shortest_decimal(*(const double *) value));
			break;
		case PROTOBUF_C_TYPE_BOOL:
			appendStringInfoString(out, *(const protobuf_c_boolean *) value ? "true" : "false");
			break;
		case PROTOBUF_C_TYPE_ENUM:
			appendStringInfoString(
				out, protobuf_c_enum_descriptor_get_value(field->descriptor, *(const int *) value)
						 ->name);
			break;
		case PROTOBUF_C_TYPE_STRING:
			append_quoted(out, *(uint8 *const *) value, strlen(*(char *const *) value));
			break;
		case PROTOBUF_C_TYPE_BYTES:
			append_quoted(out, bytes->data, bytes->len);
			break;
		case PROTOBUF_C_TYPE_MESSAGE:
			appendStringInfoChar(out, '{');
			append_debug_text(out, *(ProtobufCMessage *const *) value);
			appendStringInfoChar(out, '}');
			break;
		default:
			elog(ERROR, "field %s has no text form", field->name);
	}
}

static size_t
count_values(const ProtobufCFieldDescriptor *field, const char *message)
{
	const void *quantifier = message + field->quantifier_offset;

	if (field->label == PROTOBUF_C_LABEL_REPEATED)
		return *(const size_t *) quantifier;
	if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
		return *(const uint32 *) quantifier == field->id;
	if (field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_MESSAGE)
		return *(void *const *) (message + field->offset) != NULL;
	return field->label == PROTOBUF_C_LABEL_REQUIRED || *(const protobuf_c_boolean *) quantifier;
}

void
append_debug_text(StringInfo out, const ProtobufCMessage *message)
{
	int start = out->len;

	for (unsigned i = 0; i < message->descriptor->n_fields; i++)
	{
		const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
		const void *member = (const char *) message + field->offset;
		size_t count = count_values(field, (const char *) message);
		bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;

		for (size_t j = 0; j < count; j++)
		{
			if (out->len > start)
				appendStringInfoChar(out, ' ');
			/* All that a RowMessage repeats are messages, in arrays of pointers. */
			append_field(out, field, repeated ? *(void **const *) member + j : member);
		}
	}
}
