/*
 * value.h
 *	  Turns one datum into bytes, with everything about its type looked up beforehand.
 */
#ifndef PGSLUICE_VALUE_H
#define PGSLUICE_VALUE_H

#include "fmgr.h"

#include "utf8.h"

typedef enum ValueKind
{
	KIND_BOOL,
	KIND_16_BITS,
	KIND_32_BITS,
	KIND_64_BITS,
	KIND_UUID,
	KIND_BYTEA,
	KIND_TEXT,  /* stored as its own output text */
	KIND_OUTPUT /* needs its output function */
} ValueKind;

typedef struct ValueType
{
	Oid oid; /* with domains resolved */
	int32 modifier;
	ValueKind kind;
	bool is_varlena;
	bool nests;      /* each level of a composite doubles the quotes of the one inside it */
	bool needs_utf8; /* its text may be something other than UTF-8 */
	FmgrInfo output;
} ValueType;

typedef enum ValueResult
{
	RESULT_OK,
	RESULT_UNCONVERTED, /* text that has no UTF-8 form, as the server holds it */
	RESULT_TOO_LARGE
} ValueResult;

/* The type lives as long as the current memory context. */
extern void value_type_init(ValueType *type, Oid oid, int32 modifier);

/*
 * The functions below allocate in the current memory context, if at all.  The datum must not be
 * an on-disk TOAST pointer while decoding.
 */

/* The content of a varlena. */
extern ValueResult value_content(Datum datum, size_t limit, Bytes *result);

/* The output text in UTF-8, under the session's settings. */
extern ValueResult value_text(ValueType *type, Datum datum, size_t limit, Bytes *result);

/* The same under fixed settings for dates, times, intervals, floats and bytea. */
extern ValueResult value_canonical_text(ValueType *type, Datum datum, size_t limit, Bytes *result);

/* The digits after the decimal point of a money value. */
extern uint32 money_scale(void);

#endif
