/*
 * table.c
 *	  What the options make of one relation: whether it is sent, and its name, columns and key.
 */
#include "postgres.h"

#include "catalog/partition.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "compat.h"
#include "pattern.h"
#include "stored_options.h"
#include "table.h"
#include "table_key.h"

static char *
qualified_name(Oid relid)
{
	return psprintf("%s.%s", get_namespace_name(get_rel_namespace(relid)), get_rel_name(relid));
}

/* The topmost of a relation and its ancestors that is included, or -1 if it is left out. */
static int
topmost_included(const List *lineage, const Options *options)
{
	int topmost = -1;
	ListCell *cell;

	foreach(cell, lineage)
	{
		if (any_pattern_matches(options->exclude_tables, lfirst(cell)))
			return -1;
		if (any_pattern_matches(options->include_tables, lfirst(cell)))
			topmost = foreach_current_index(cell);
	}
	return topmost;
}

List *
table_matching_columns(const Table *table, const List *patterns)
{
	List *matches = NIL;
	ListCell *pattern;
	ListCell *cell;
	ListCell *owner;

	foreach(pattern, patterns)
	{
		foreach(cell, table->all_columns)
		{
			Column *column = lfirst(cell);

			foreach(owner, table->lineage)
			{
				char *name = psprintf("%s.%s", (char *) lfirst(owner), column->name);

				if (pattern_matches(lfirst(pattern), name))
					matches = list_append_unique_ptr(matches, column);
				pfree(name);
			}
		}
	}
	return matches;
}

static Column *
build_column(const FormData_pg_attribute *named, const FormData_pg_attribute *stored)
{
	Column *column = palloc0(sizeof(Column));

	column->name = pstrdup(NameStr(named->attname));
	column->attribute = stored->attnum - 1;
	column->declared_type = stored->atttypid;
	column->declared_modifier = stored->atttypmod;
	column->collation = stored->attcollation;
	column->not_null = named->attnotnull;
	column->is_virtual = attribute_is_virtual(stored);
	return column;
}

static void
add_columns(Table *table, TupleDesc stored, TupleDesc named)
{
	for (int i = 0; i < named->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(named, i);
		int position = i;

		if (attribute->attisdropped)
			continue;
		/* A partition has its ancestors' columns, but not always in their order. */
		if (table->named_relid != table->relid)
			position = get_attnum(table->relid, NameStr(attribute->attname)) - 1;
		if (position < 0 || position >= stored->natts)
			elog(ERROR, "partition %s lacks column \"%s\"", table->partition,
				 NameStr(attribute->attname));
		table->all_columns =
			lappend(table->all_columns, build_column(attribute, TupleDescAttr(stored, position)));
		table->has_user_types |= attribute->atttypid >= FirstNormalObjectId;
	}
}

static void
choose_columns(Table *table, const List *excluded)
{
	ListCell *cell;

	foreach(cell, table->all_columns)
	{
		Column *column = lfirst(cell);

		column->is_excluded = list_member_ptr(excluded, column);
		/* Excluding a column must get a slot past a type whose library is gone. */
		if (column->is_excluded)
			continue;
		value_type_init(&column->type, column->declared_type, column->declared_modifier);
		table->columns = lappend(table->columns, column);
	}
}

static void
add_shape(Table *table, Relation relation)
{
	Relation named = RelationIdGetRelation(table->named_relid);

	if (!RelationIsValid(named))
		elog(ERROR, "could not open relation with OID %u", table->named_relid);
	table->schema = get_namespace_name(RelationGetNamespace(named));
	table->name = pstrdup(RelationGetRelationName(named));
	add_columns(table, RelationGetDescr(relation), RelationGetDescr(named));
	table_add_key(table, relation, named);
	RelationClose(named);
}

Table *
table_build(Relation relation, const Options *options)
{
	Oid relid = RelationGetRelid(relation);
	List *ancestors = relation_ancestors(relation);
	List *lineage = list_make1(qualified_name(relid));
	ListCell *cell;
	Table *table;
	int topmost;

	foreach(cell, ancestors)
		lineage = lappend(lineage, qualified_name(lfirst_oid(cell)));
	topmost = topmost_included(lineage, options);
	if (topmost < 0 || is_stored_options_table(relation))
		return NULL;

	table = palloc0(sizeof(Table));
	table->relid = relid;
	table->ancestors = ancestors;
	table->lineage = lineage;
	table->named_relid = relid;
	if (topmost > 0 && options->partition_names == PARTITION_NAMES_ROOT)
	{
		table->named_relid = list_nth_oid(ancestors, topmost - 1);
		table->partition = linitial(lineage);
	}
	add_shape(table, relation);
	choose_columns(table, table_matching_columns(table, options->exclude_columns));
	table->hash_columns = table_matching_columns(table, options->hash_columns);
	return table;
}

List *
relation_ancestors(Relation relation)
{
	return relation->rd_rel->relispartition ? get_partition_ancestors(RelationGetRelid(relation))
											: NIL;
}

Column *
table_column(const Table *table, Oid relid, AttrNumber number)
{
	const char *name = get_attname(relid, number, false);
	ListCell *cell;

	foreach(cell, table->all_columns)
	{
		if (strcmp(((Column *) lfirst(cell))->name, name) == 0)
			return lfirst(cell);
	}
	elog(ERROR, "table \"%s\" lacks column \"%s\"", table->name, name);
}

Column *
first_unlogged_column(const List *columns)
{
	ListCell *cell;

	foreach(cell, columns)
	{
		if (!((Column *) lfirst(cell))->in_old_rows)
			return lfirst(cell);
	}
	return NULL;
}
