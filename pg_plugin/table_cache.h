/*
 * table_cache.h
 *	  Keeps each relation's CapturedTable in step with the catalog at the point being decoded.
 */
#ifndef PGSLUICE_TABLE_CACHE_H
#define PGSLUICE_TABLE_CACHE_H

#include "protocol.h"

typedef struct TableCache TableCache;

/* The cache lives as long as the current memory context.  A process uses one at a time. */
extern TableCache *table_cache_create(const Options *options, Protocol *protocol);

/* Returns NULL if the relation is left out.  The result is valid until the next call. */
extern const CapturedTable *table_cache_get(TableCache *cache, Relation relation);

#endif
