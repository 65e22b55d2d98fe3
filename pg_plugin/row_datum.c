/*
 * row_datum.c
 *	  Puts one value in a DatumMessage, in the member that decoderbufs uses for its type.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/date.h"
#include "utils/geo_decls.h"
#include "utils/timestamp.h"

#include "output.h"
#include "row_datum.h"

#define SET_MEMBER(message, member, MEMBER, value)                                                 \
	((message)->datum_case = PGSLUICE__DATUM_MESSAGE__DATUM_DATUM_##MEMBER,                        \
	 (message)->datum_##member = (value))

static void
add_exact_text(Pgsluice__DatumMessage *message, Column *column, Datum datum)
{
	Bytes text;

	if (value_canonical_text(&column->type, datum, LARGEST_ROW_BYTES, &text) == RESULT_OK)
		message->exact_text = pnstrdup(text.data, text.size);
}

/* Sums wrap where those of decoderbufs do: Debezium knows infinite dates by the wrapped values. */
static void
set_date(Pgsluice__DatumMessage *message, Column *column, Datum datum)
{
	DateADT date = DatumGetDateADT(datum);

	SET_MEMBER(message, int32, INT32, (int32) ((uint32) date + UNIX_EPOCH_DAYS));
	if (DATE_NOT_FINITE(date))
		add_exact_text(message, column, datum);
}

static void
set_timestamp(Pgsluice__DatumMessage *message, Column *column, Datum datum)
{
	Timestamp time = DatumGetTimestamp(datum);

	if (!TIMESTAMP_NOT_FINITE(time))
	{
		if (time >= PG_INT64_MAX - UNIX_EPOCH_MICROSECONDS)
			add_exact_text(message, column, datum);
		time = (int64) ((uint64) time + UNIX_EPOCH_MICROSECONDS);
	}
	SET_MEMBER(message, int64, INT64, time);
}

static void
set_time_with_zone(Pgsluice__DatumMessage *message, Column *column, Datum datum)
{
	const TimeTzADT *time = DatumGetTimeTzADTP(datum);

	SET_MEMBER(message, double, DOUBLE, (double) (time->time + time->zone * USECS_PER_SEC));
	add_exact_text(message, column, datum);
}

static void
set_point(Pgsluice__DatumMessage *message, const Point *point)
{
	Pgsluice__Point *member = palloc(sizeof(Pgsluice__Point));

	pgsluice__point__init(member);
	member->x = point->x;
	member->y = point->y;
	SET_MEMBER(message, point, POINT, member);
}

/* Goes by the declared type, so a domain over any of these is sent as text. */
static bool
set_fixed_size(Pgsluice__DatumMessage *message, Column *column, Datum datum)
{
	switch (column->declared_type)
	{
		case BOOLOID:
			SET_MEMBER(message, bool, BOOL, DatumGetBool(datum));
			return true;
		case INT2OID:
			SET_MEMBER(message, int32, INT32, DatumGetInt16(datum));
			return true;
		case INT4OID:
			SET_MEMBER(message, int32, INT32, DatumGetInt32(datum));
			return true;
		case OIDOID:
			SET_MEMBER(message, int64, INT64, DatumGetObjectId(datum));
			return true;
		case INT8OID:
		case MONEYOID:
		case TIMEOID:
			SET_MEMBER(message, int64, INT64, DatumGetInt64(datum));
			return true;
		case FLOAT4OID:
			SET_MEMBER(message, float, FLOAT, DatumGetFloat4(datum));
			return true;
		case FLOAT8OID:
			SET_MEMBER(message, double, DOUBLE, DatumGetFloat8(datum));
			return true;
		case DATEOID:
			set_date(message, column, datum);
			return true;
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			set_timestamp(message, column, datum);
			return true;
		case TIMETZOID:
			set_time_with_zone(message, column, datum);
			return true;
		case POINTOID:
			set_point(message, DatumGetPointP(datum));
			return true;
		default:
			return false;
	}
}

static bool
is_sent_as_string(Oid type)
{
	switch (type)
	{
		case NUMERICOID:
		case CHAROID:
		case VARCHAROID:
		case BPCHAROID:
		case TEXTOID:
		case JSONOID:
		case JSONBOID:
		case XMLOID:
		case BITOID:
		case VARBITOID:
		case UUIDOID:
		case INTERVALOID:
			return true;
		default:
			return false;
	}
}

bool
set_datum(Pgsluice__DatumMessage *message, Column *column, Datum datum, size_t limit, size_t *used)
{
	ValueResult result;
	Bytes bytes;

	if (set_fixed_size(message, column, datum))
		return true;

	result = column->declared_type == BYTEAOID ? value_content(datum, limit, &bytes)
											   : value_text(&column->type, datum, limit, &bytes);
	if (result == RESULT_TOO_LARGE)
		return false;
	*used += bytes.size;
	if (result == RESULT_OK && is_sent_as_string(column->declared_type))
		SET_MEMBER(message, string, STRING, pnstrdup(bytes.data, bytes.size));
	else
		SET_MEMBER(message, bytes, BYTES,
				   ((ProtobufCBinaryData){bytes.size, (uint8 *) bytes.data}));
	return true;
}
