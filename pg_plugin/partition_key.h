/*
 * partition_key.h
 *	  The columns and expressions over which a row's partition hash is computed.
 */
#ifndef PGSLUICE_PARTITION_KEY_H
#define PGSLUICE_PARTITION_KEY_H

#include "nodes/execnodes.h"

#include "row.h"

typedef struct PartitionKeyPlan
{
	List *parts;
	List *columns;       /* every Column that the parts read */
	const char *problem; /* why the key cannot be used, or NULL */
	bool may_fail;       /* it runs more than the server's own hash functions */
	ExprContext *expressions;
} PartitionKeyPlan;

/* The key of the table's topmost ancestor that is partitioned by hash, or NULL if none is. */
extern PartitionKeyPlan *partition_key_of_ancestor(const Table *table, Relation relation);

/* The key that PARTITION BY HASH over these columns would have. */
extern PartitionKeyPlan *partition_key_of_columns(List *columns);

/* Returns false if the row lacks a value, or if the key's code raises an error. */
extern bool partition_key_hash(const PartitionKeyPlan *key, const Row *row, uint64 *hash);

#endif
