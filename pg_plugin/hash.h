/*
 * hash.h
 *	  The arithmetic of the two partition hints, for rows and for the SQL functions alike.
 */
#ifndef PGSLUICE_HASH_H
#define PGSLUICE_HASH_H

#include "value.h"

/* Joins values with zero bytes, and hashes the result.  Short keys cause no allocation. */
typedef struct TextHash
{
	char *data;
	size_t size;
	size_t capacity;
	int count;
	char first_block[256];
} TextHash;

extern void text_hash_begin(TextHash *hash);

/* A NULL counts as empty text.  Returns false if the text grows too large to hold. */
extern bool text_hash_add(TextHash *hash, ValueType *type, Datum datum, bool is_null);
extern uint32 text_hash_end(const TextHash *hash);

/* The function that PARTITION BY HASH uses for a type by default, or InvalidOid. */
extern Oid default_hash_function(Oid type);

/* Adds one value to a partition hash that began as 0.  A NULL is not added. */
extern uint64 partition_hash_add(uint64 hash, FmgrInfo *function, Oid collation, Datum datum);

#endif
