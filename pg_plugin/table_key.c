/*
 * table_key.c
 *	  Finds a table's key, and the columns that its old rows hold.
 *
 * Indexes are read from the catalog, not opened: a lock on one could wait for a transaction that
 * in turn waits for this walsender.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_index.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "table_key.h"

typedef struct Keys
{
	List *primary;
	List *chosen; /* by REPLICA IDENTITY USING INDEX */
	List *logged;
} Keys;

static List *
index_columns(const Table *table, const FormData_pg_index *index)
{
	List *columns = NIL;

	for (int i = 0; i < index->indnkeyatts; i++)
		columns = list_append_unique_ptr(
			columns, table_column(table, index->indrelid, index->indkey.values[i]));
	return columns;
}

static Keys
find_keys(const Table *table, Relation relation)
{
	Oid logged_index = RelationGetReplicaIndex(relation);
	List *indexes = RelationGetIndexList(relation);
	Keys keys = {NIL, NIL, NIL};
	ListCell *cell;

	foreach(cell, indexes)
	{
		HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(cell)));
		Form_pg_index index;

		if (!HeapTupleIsValid(tuple))
			continue;
		index = (Form_pg_index) GETSTRUCT(tuple);
		if (index->indisprimary && index->indisvalid)
			keys.primary = index_columns(table, index);
		if (index->indexrelid == logged_index)
			keys.logged = index_columns(table, index);
		ReleaseSysCache(tuple);
	}
	if (relation->rd_rel->relreplident == REPLICA_IDENTITY_INDEX)
		keys.chosen = keys.logged;
	if (relation->rd_rel->relreplident == REPLICA_IDENTITY_FULL)
		keys.logged = table->all_columns;
	return keys;
}

void
table_add_key(Table *table, Relation relation, Relation named)
{
	Keys own = find_keys(table, relation);
	ListCell *cell;

	table->key = own.chosen;
	if (table->key == NIL && named != relation)
	{
		Keys inherited = find_keys(table, named);

		table->key = inherited.chosen != NIL ? inherited.chosen : inherited.primary;
	}
	if (table->key == NIL)
		table->key = own.primary;
	foreach(cell, table->key)
		((Column *) lfirst(cell))->key_position = foreach_current_index(cell) + 1;

	table->replica_identity = relation->rd_rel->relreplident;
	table->logs_old_rows = own.logged != NIL || table->replica_identity == REPLICA_IDENTITY_FULL;
	foreach(cell, own.logged)
	{
		Column *column = lfirst(cell);

		column->in_old_rows = !column->is_virtual;
	}
}
