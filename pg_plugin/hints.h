/*
 * hints.h
 *	  Decides which partition hints a table's rows get, and computes them.
 */
#ifndef PGSLUICE_HINTS_H
#define PGSLUICE_HINTS_H

#include "partition_key.h"

typedef struct HintPlan
{
	List *hash_columns;              /* NIL: no hash */
	PartitionKeyPlan *partition_key; /* NULL: no partition hash */
	const char *problem;             /* why one of them is missing, or NULL */
} HintPlan;

typedef struct Hints
{
	bool has_hash;
	bool has_partition_hash;
	uint32 hash;
	uint64 partition_hash;
} Hints;

/* The plan lives as long as the current memory context, and no longer than the table. */
extern HintPlan hints_plan(const Table *table, Relation relation);

/* Leaves out what the row does not allow it to compute. */
extern Hints hints_compute(const HintPlan *plan, const Row *row);

#endif
