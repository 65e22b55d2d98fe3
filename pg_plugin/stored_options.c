/*
 * stored_options.c
 *	  The extension's table of options per slot.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "commands/extension.h"
#include "nodes/makefuncs.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "stored_options.h"

#define EXTENSION_NAME "pgsluice"
#define TABLE_NAME "stored_options"

enum
{
	SLOT_COLUMN,
	NAME_COLUMN,
	VALUE_COLUMN,
	COLUMN_COUNT
};

/* A table of the right name that the extension does not own could be any user's. */
static Oid
find_table(void)
{
	Oid extension = get_extension_oid(EXTENSION_NAME, true);
	Oid table = get_relname_relid(TABLE_NAME, get_namespace_oid(EXTENSION_NAME, true));

	if (!OidIsValid(extension) || !OidIsValid(table) ||
		getExtensionOfObject(RelationRelationId, table) != extension)
		return InvalidOid;
	return table;
}

bool
is_stored_options_table(Relation relation)
{
	return strcmp(RelationGetRelationName(relation), TABLE_NAME) == 0 &&
		   RelationGetRelid(relation) == find_table();
}

/*
 * Pruning ignores a walsender's snapshot, so one that scanned during a change could miss both
 * versions of a row.  A lock on the table would queue behind pg_dump; this one does not.
 */
void
stored_options_lock_for_change(void)
{
	LockDatabaseObject(RelationRelationId, find_table(), 0, AccessExclusiveLock);
}

static void
check_shape(TupleDesc shape)
{
	bool valid = shape->natts >= COLUMN_COUNT;

	for (int i = 0; valid && i < COLUMN_COUNT; i++)
		valid = TupleDescAttr(shape, i)->atttypid == TEXTOID && TupleDescAttr(shape, i)->attnotnull;
	if (!valid)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("table %s.%s has been altered", EXTENSION_NAME, TABLE_NAME),
				errhint("Drop and create the extension, and set the options again."));
}

/* A catalog scan takes a fresh snapshot, whatever the transaction's isolation level is. */
static List *
scan_table(Relation table, const char *slot_name)
{
	SysScanDesc scan = systable_beginscan(table, InvalidOid, false, NULL, 0, NULL);
	List *options = NIL;
	HeapTuple row;

	while (HeapTupleIsValid(row = systable_getnext(scan)))
	{
		char *texts[COLUMN_COUNT];
		bool is_null;

		for (int i = 0; i < COLUMN_COUNT; i++)
			texts[i] =
				TextDatumGetCString(heap_getattr(row, i + 1, RelationGetDescr(table), &is_null));
		if (strcmp(texts[SLOT_COLUMN], slot_name) == 0)
			options = lappend(options, makeDefElem(texts[NAME_COLUMN],
												   (Node *) makeString(texts[VALUE_COLUMN]), -1));
	}
	systable_endscan(scan);
	return options;
}

List *
stored_options_read(const char *slot_name)
{
	Oid relid = find_table();
	Relation table;
	List *options;

	if (!OidIsValid(get_extension_oid(EXTENSION_NAME, true)))
		return NIL;
	/* Going on without the options would send what they exclude. */
	if (!OidIsValid(relid))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("extension pgsluice is installed, but its table %s.%s is missing",
					   EXTENSION_NAME, TABLE_NAME),
				errhint("If the table or its schema was renamed, give it its name back."));
	LockDatabaseObject(RelationRelationId, relid, 0, AccessShareLock);
	table = table_open(relid, AccessShareLock);
	check_shape(RelationGetDescr(table));
	options = scan_table(table, slot_name);
	table_close(table, AccessShareLock);
	UnlockDatabaseObject(RelationRelationId, relid, 0, AccessShareLock);
	return options;
}
