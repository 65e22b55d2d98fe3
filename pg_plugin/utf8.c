/*
 * utf8.c
 *	  Converts the server's text to UTF-8 without ever raising an error for its content.
 */
#include "postgres.h"

#include "catalog/pg_conversion.h"
#include "catalog/pg_namespace.h"
#include "fmgr.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "utils/memutils.h"

#include "utf8.h"

/* A process serves one database, so these never change once they are set. */
static bool prepared;
static FmgrInfo conversion;

void
utf8_prepare(void)
{
	Oid function;

	if (prepared)
		return;
	function = FindDefaultConversion(PG_CATALOG_NAMESPACE, GetDatabaseEncoding(), PG_UTF8);
	if (OidIsValid(function))
		fmgr_info_cxt(function, &conversion, TopMemoryContext);
	prepared = true;
}

static bool
is_ascii(const Bytes *text)
{
	unsigned char bits = 0;

	for (size_t i = 0; i < text->size; i++)
		bits |= (unsigned char) text->data[i];
	return !IS_HIGHBIT_SET(bits);
}

bool
utf8_convert(Bytes *text)
{
	int encoding = GetDatabaseEncoding();
	int size = (int) text->size;
	char *converted;
	Datum consumed;

	if (is_ascii(text))
		return true;
	if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII)
		return pg_verify_mbstr(PG_UTF8, text->data, size, true);
	if (!OidIsValid(conversion.fn_oid))
		return false;

	converted = palloc_extended(text->size * MAX_CONVERSION_GROWTH + 1, MCXT_ALLOC_HUGE);
	consumed = FunctionCall6(&conversion, Int32GetDatum(encoding), Int32GetDatum(PG_UTF8),
							 CStringGetDatum(text->data), CStringGetDatum(converted),
							 Int32GetDatum(size), BoolGetDatum(true));
	if (DatumGetInt32(consumed) != size)
		return false;
	*text = (Bytes){converted, strlen(converted)};
	return true;
}

char *
utf8_name(const char *name)
{
	Bytes text = {name, strlen(name)};
	StringInfoData escaped;

	if (utf8_convert(&text))
		return pnstrdup(text.data, text.size);

	initStringInfo(&escaped);
	for (const char *c = name; *c != '\0'; c++)
	{
		if (IS_HIGHBIT_SET(*c))
			appendStringInfo(&escaped, "\\x%02x", (unsigned char) *c);
		else
			appendStringInfoChar(&escaped, *c);
	}
	return escaped.data;
}
