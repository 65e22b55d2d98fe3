/*
 * hints.c
 *	  Decides which partition hints a table's rows get, and computes them.
 */
#include "postgres.h"

#include "hash.h"
#include "hints.h"

static const char *
problem_with(const List *columns, bool must_be_logged)
{
	const Column *unlogged = first_unlogged_column(columns);
	ListCell *cell;

	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);

		/* A hash of a short secret gives it away. */
		if (column->is_excluded)
			return psprintf("column \"%s\" is excluded", column->name);
		if (column->is_virtual)
			return psprintf("column \"%s\" is virtual", column->name);
	}
	/* A hint on the insert but not on the delete would send them to different partitions. */
	if (must_be_logged && unlogged != NULL)
		return psprintf("column \"%s\" is outside the replica identity, so deletes lack it",
						unlogged->name);
	return NULL;
}

HintPlan
hints_plan(const Table *table, Relation relation)
{
	bool chosen = table->hash_columns != NIL;
	List *columns = chosen ? table->hash_columns : table->key;
	PartitionKeyPlan *key = partition_key_of_ancestor(table, relation);
	HintPlan plan = {NIL, NULL, problem_with(columns, chosen || table->logs_old_rows)};

	if (plan.problem == NULL)
		plan.hash_columns = columns;
	if (key == NULL && plan.hash_columns != NIL)
		key = partition_key_of_columns(columns);
	if (key == NULL)
		return plan;

	if (key->problem == NULL)
		key->problem = problem_with(key->columns, table->logs_old_rows);
	if (key->problem == NULL)
		plan.partition_key = key;
	else if (plan.problem == NULL)
		plan.problem = psprintf("no partition hash: %s", key->problem);
	return plan;
}

static bool
hash_columns(const List *columns, const Row *row, uint32 *result)
{
	TextHash hash;
	ListCell *cell;

	text_hash_begin(&hash);
	foreach(cell, columns)
	{
		Column *column = lfirst(cell);
		Datum datum = 0;
		Presence presence = row_value(row, column, &datum);

		if (presence != PRESENT && presence != SQL_NULL)
			return false;
		if (!text_hash_add(&hash, &column->type, datum, presence == SQL_NULL))
			return false;
	}
	*result = text_hash_end(&hash);
	return true;
}

Hints
hints_compute(const HintPlan *plan, const Row *row)
{
	Hints hints = {false, false, 0, 0};

	if (row != NULL && plan->hash_columns != NIL)
		hints.has_hash = hash_columns(plan->hash_columns, row, &hints.hash);
	if (row != NULL && plan->partition_key != NULL)
		hints.has_partition_hash =
			partition_key_hash(plan->partition_key, row, &hints.partition_hash);
	return hints;
}
