/*
 * hash.c
 *	  The arithmetic of the two partition hints, for rows and for the SQL functions alike.
 */
#include "postgres.h"

#include "catalog/partition.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "utils/builtins.h"
#include "utils/typcache.h"

#include "hash.h"
#include "options.h"

void
text_hash_begin(TextHash *hash)
{
	hash->data = hash->first_block;
	hash->size = 0;
	hash->capacity = sizeof(hash->first_block);
	hash->count = 0;
}

static void
append_text(TextHash *hash, Bytes text)
{
	size_t needed = hash->size + 1 + text.size;

	if (unlikely(needed > hash->capacity))
	{
		hash->capacity = needed + sizeof(hash->first_block);
		hash->data = memcpy(palloc(hash->capacity), hash->data, hash->size);
	}
	if (hash->count++ > 0)
		hash->data[hash->size++] = '\0';
	memcpy(hash->data + hash->size, text.data, text.size);
	hash->size += text.size;
}

bool
text_hash_add(TextHash *hash, ValueType *type, Datum datum, bool is_null)
{
	char digits[MAXINT8LEN + 1];
	Bytes text = {digits, 0};
	size_t room = LARGEST_ROW_BYTES - Min(hash->size, LARGEST_ROW_BYTES);

	if (is_null)
		text.size = 0;
	else if (type->oid == INT8OID)
		text.size = pg_lltoa(DatumGetInt64(datum), digits);
	else if (type->oid == INT4OID)
		text.size = pg_ltoa(DatumGetInt32(datum), digits);
	else if (type->oid == INT2OID)
		text.size = pg_itoa(DatumGetInt16(datum), digits);
	else if (value_canonical_text(type, datum, room, &text) == RESULT_TOO_LARGE)
		return false;
	append_text(hash, text);
	return true;
}

uint32
text_hash_end(const TextHash *hash)
{
	return hash_bytes((const unsigned char *) hash->data, (int) hash->size);
}

Oid
default_hash_function(Oid type)
{
	/* The type cache also checks that what an array, range or composite holds can be hashed. */
	return lookup_type_cache(type, TYPECACHE_HASH_EXTENDED_PROC)->hash_extended_proc;
}

uint64
partition_hash_add(uint64 hash, FmgrInfo *function, Oid collation, Datum datum)
{
	Datum part = FunctionCall2Coll(function, collation, datum, UInt64GetDatum(HASH_PARTITION_SEED));

	return hash_combine64(hash, DatumGetUInt64(part));
}
