/*
 * catalog_scan.c
 *	  Applies options to the tables that the database has now.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "catalog_scan.h"
#include "pattern.h"

static List *
logged_user_tables(void)
{
	Relation catalog = table_open(RelationRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	List *tables = NIL;
	HeapTuple tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_class form = (Form_pg_class) GETSTRUCT(tuple);

		if (form->oid >= FirstNormalObjectId && form->relkind == RELKIND_RELATION &&
			form->relpersistence == RELPERSISTENCE_PERMANENT)
			tables = lappend_oid(tables, form->oid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return tables;
}

/* Returns NULL if the table has gone, or is locked and may not be waited for. */
static Relation
lock_and_open(Oid relid, bool may_wait)
{
	Relation relation;

	if (may_wait)
		return try_relation_open(relid, AccessShareLock);
	if (!ConditionalLockRelationOid(relid, AccessShareLock))
		return NULL;
	relation = try_relation_open(relid, AccessShareLock);
	UnlockRelationOid(relid, AccessShareLock);
	return relation;
}

void
visit_captured_tables(const Options *options, bool may_wait, TableVisitor visit, void *arg)
{
	List *relids = logged_user_tables();
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "pgsluice catalog scan",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	ListCell *cell;

	foreach(cell, relids)
	{
		Relation relation = lock_and_open(lfirst_oid(cell), may_wait);
		Table *table;

		CHECK_FOR_INTERRUPTS();
		if (relation == NULL)
			continue;
		table = table_build(relation, options);
		if (table != NULL)
			visit(table, relation, arg);
		/* Unlocked at once, since the lock table may not have room for every table. */
		relation_close(relation, AccessShareLock);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	list_free(relids);
}

static void
check_hash_columns(const Table *table, Relation relation, void *unused)
{
	const Column *column = first_unlogged_column(table->hash_columns);
	const char *name;

	if (column == NULL)
		return;
	name = quote_qualified_identifier(get_namespace_name(RelationGetNamespace(relation)),
									  RelationGetRelationName(relation));
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("hash-columns names column \"%s\" of %s, which a delete would lack",
				   column->name, name),
			errdetail("A delete carries only the stored columns of the replica identity."),
			errhint("Name columns of the key, or run ALTER TABLE %s REPLICA IDENTITY FULL.", name));
}

void
refuse_unlogged_hash_columns(const Options *options, bool may_wait)
{
	if (options->hash_columns != NIL)
		visit_captured_tables(options, may_wait, check_hash_columns, NULL);
}

typedef struct PatternSearch
{
	PatternSubject subject;
	List *unmatched;
} PatternSearch;

static bool
matches_lineage(const Pattern *pattern, const Table *table)
{
	ListCell *cell;

	foreach(cell, table->lineage)
	{
		if (pattern_matches(pattern, lfirst(cell)))
			return true;
	}
	return false;
}

static void
strike_out_matches(const Table *table, Relation relation, void *arg)
{
	PatternSearch *search = arg;
	ListCell *cell;

	foreach(cell, search->unmatched)
	{
		if (search->subject == NAMES_TABLES
				? matches_lineage(lfirst(cell), table)
				: table_matching_columns(table, list_make1(lfirst(cell))) != NIL)
			search->unmatched = foreach_delete_current(search->unmatched, cell);
	}
}

void
warn_of_unmatched_patterns(const OptionDefinition *option, const Options *options)
{
	PatternSearch search = {option->subject, NIL};
	ListCell *cell;

	if (option->subject == NAMES_OTHER)
		return;
	search.unmatched = list_copy(*(List *const *) ((const char *) options + option->offset));
	visit_captured_tables(options_parse(NIL, NIL), false, strike_out_matches, &search);
	foreach(cell, search.unmatched)
		ereport(WARNING,
				errmsg("pattern \"%s\" matches no %s at present",
					   ((Pattern *) lfirst(cell))->source,
					   option->subject == NAMES_TABLES ? "table" : "column"),
				errhint("Patterns begin with the schema, and are matched against unquoted names."));
}
