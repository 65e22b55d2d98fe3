/*
 * value.c
 *	  Turns one datum into bytes, with everything about its type looked up beforehand.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "pgtime.h"
#include "utils/bytea.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"

#include "compat.h"
#include "guard.h"
#include "jsonb_text.h"
#include "value.h"

/* The text of a smaller value cannot reach 1 GB, even if it is all numbers like 1e131071. */
#define UNGUARDED_BYTES 16384

static ValueKind
kind_of(Oid type)
{
	switch (type)
	{
		case BOOLOID:
			return KIND_BOOL;
		case INT2OID:
			return KIND_16_BITS;
		case INT4OID:
		case OIDOID:
		case FLOAT4OID:
		case DATEOID:
			return KIND_32_BITS;
		case INT8OID:
		case FLOAT8OID:
		case MONEYOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return KIND_64_BITS;
		case UUIDOID:
			return KIND_UUID;
		case BYTEAOID:
			return KIND_BYTEA;
		case TEXTOID:
		case VARCHAROID:
		case BPCHAROID:
		case JSONOID:
			return KIND_TEXT;
		default:
			return KIND_OUTPUT;
	}
}

static bool
can_nest(Oid type)
{
	Oid element;
	char class;

	if (type < FirstNormalObjectId)
		return false;
	while (OidIsValid(element = get_element_type(type)))
		type = getBaseType(element);
	class = get_typtype(type);
	return class == TYPTYPE_COMPOSITE || class == TYPTYPE_RANGE || class == TYPTYPE_MULTIRANGE;
}

void
value_type_init(ValueType *type, Oid oid, int32 modifier)
{
	Oid output;

	type->modifier = modifier;
	type->oid = getBaseTypeAndTypmod(oid, &type->modifier);
	type->kind = kind_of(type->oid);
	type->nests = can_nest(type->oid);
	type->needs_utf8 = GetDatabaseEncoding() != PG_UTF8;
	if (OUTPUT_TEXT_MAY_BE_INVALID && type->kind == KIND_OUTPUT)
		type->needs_utf8 = true;
	getTypeOutputInfo(type->oid, &output, &type->is_varlena);
	fmgr_info(output, &type->output);
}

/* Decoding reassembles an out-of-line value in memory; detoasting would copy it once more. */
static inline struct varlena *
in_memory(Datum datum)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(datum);

	if (unlikely(VARATT_IS_EXTERNAL_INDIRECT(value)))
	{
		varatt_indirect indirect;

		VARATT_EXTERNAL_GET_POINTER(indirect, value);
		return indirect.pointer;
	}
	return value;
}

static inline size_t
content_size(struct varlena *value)
{
	if (unlikely(VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value)))
		return toast_raw_datum_size(PointerGetDatum(value)) - VARHDRSZ;
	return VARSIZE_ANY_EXHDR(value);
}

ValueResult
value_content(Datum datum, size_t limit, Bytes *result)
{
	struct varlena *value = in_memory(datum);

	result->size = content_size(value);
	if (result->size > limit)
		return RESULT_TOO_LARGE;
	if (unlikely(VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value)))
		value = detoast_attr(value);
	result->data = VARDATA_ANY(value);
	return RESULT_OK;
}

typedef struct OutputCall
{
	ValueType *type;
	Datum datum;
	Bytes text;
} OutputCall;

static void
call_output(void *arg)
{
	OutputCall *call = arg;

	if (call->type->oid == JSONBOID)
		call->text = jsonb_text(call->datum);
	else
	{
		call->text.data = OutputFunctionCall(&call->type->output, call->datum);
		call->text.size = strlen(call->text.data);
	}
}

static ValueResult
output_text(ValueType *type, Datum datum, Bytes *result)
{
	OutputCall call = {type, datum};
	bool may_overflow = type->nests;

	if (type->is_varlena)
	{
		struct varlena *value = in_memory(datum);

		call.datum = PointerGetDatum(value);
		may_overflow |= content_size(value) > UNGUARDED_BYTES;
	}
	if (likely(!may_overflow))
		call_output(&call);
	else
	{
		const char *error = run_guarded(call_output, &call);

		if (error != NULL)
		{
			ereport(LOG, errmsg("pgsluice cannot write a value as text: %s", error));
			return RESULT_TOO_LARGE;
		}
	}
	*result = call.text;
	return RESULT_OK;
}

ValueResult
value_text(ValueType *type, Datum datum, size_t limit, Bytes *result)
{
	ValueResult outcome = type->kind == KIND_TEXT ? value_content(datum, limit, result)
												  : output_text(type, datum, result);

	if (outcome == RESULT_TOO_LARGE)
		return outcome;
	if (unlikely(type->needs_utf8) && !utf8_convert(result))
		outcome = RESULT_UNCONVERTED;
	return result->size > limit ? RESULT_TOO_LARGE : outcome;
}

typedef struct OutputSettings
{
	int date_style;
	int interval_style;
	int float_digits;
	int bytea_style;
	pg_tz *zone;
} OutputSettings;

/* Sets the variables themselves: going through the GUC machinery would cost more than a row. */
static OutputSettings
swap_settings(OutputSettings next)
{
	OutputSettings previous = {DateStyle, IntervalStyle, extra_float_digits, bytea_output,
							   session_timezone};

	DateStyle = next.date_style;
	IntervalStyle = next.interval_style;
	extra_float_digits = next.float_digits;
	bytea_output = next.bytea_style;
	session_timezone = next.zone;
	return previous;
}

ValueResult
value_canonical_text(ValueType *type, Datum datum, size_t limit, Bytes *result)
{
	static pg_tz *utc;
	OutputSettings session;
	volatile ValueResult outcome = RESULT_TOO_LARGE;

	if (type->kind == KIND_TEXT || type->kind == KIND_UUID)
		return value_text(type, datum, limit, result);

	if (utc == NULL)
		utc = pg_tzset_offset(0);
	session =
		swap_settings((OutputSettings){USE_ISO_DATES, INTSTYLE_ISO_8601, 3, BYTEA_OUTPUT_HEX, utc});
	PG_TRY();
	{
		outcome = value_text(type, datum, limit, result);
	}
	PG_FINALLY();
	{
		swap_settings(session);
	}
	PG_END_TRY();
	return outcome;
}

uint32
money_scale(void)
{
	int digits = (unsigned char) PGLC_localeconv()->frac_digits;

	/* The type itself assumes 2 where the locale gives nothing plausible, as "C" does. */
	return digits > 10 ? 2 : digits;
}
