/*
 * table.h
 *	  What the options make of one relation: whether it is sent, and its name, columns and key.
 */
#ifndef PGSLUICE_TABLE_H
#define PGSLUICE_TABLE_H

#include "access/attnum.h"
#include "utils/relcache.h"

#include "options.h"
#include "value.h"

typedef struct Column
{
	char *name;
	int attribute; /* its index in the tuples of the relation that holds the rows */
	Oid declared_type;
	int32 declared_modifier;
	Oid collation;
	ValueType type; /* not set for an excluded column */
	bool not_null;
	bool is_virtual;
	bool is_excluded;
	bool in_old_rows; /* the replica identity logs it */
	int key_position; /* from 1, or 0 */
} Column;

/* Names are in the server's encoding.  Lists of columns point to the members of all_columns. */
typedef struct Table
{
	Oid relid;       /* the relation that holds the rows */
	List *ancestors; /* OIDs, the parent first */
	List *lineage;   /* "schema.name" of relid, and then of each ancestor */

	Oid named_relid; /* the relation that lends its name and column order */
	char *schema;
	char *name;
	char *partition; /* "schema.name" of relid, if it is not named_relid */

	List *all_columns;
	List *columns; /* those that are not excluded */
	List *key;     /* excluded ones too */
	List *hash_columns;

	bool logs_old_rows;
	char replica_identity;
	bool has_user_types;
} Table;

/*
 * Returns NULL if the options leave the relation out.  Reads the catalogs under the active
 * snapshot, historic or not, and locks no user table.  Allocates in the current memory context.
 */
extern Table *table_build(Relation relation, const Options *options);

/* The OIDs of the tables of which the relation is a partition, its parent first. */
extern List *relation_ancestors(Relation relation);

/* The column that has this number in relid, which is the table itself or an ancestor. */
extern Column *table_column(const Table *table, Oid relid, AttrNumber number);

/* The columns that the patterns match under any name in the lineage, in the patterns' order. */
extern List *table_matching_columns(const Table *table, const List *patterns);

/* The first of these columns that a delete would lack, or NULL. */
extern Column *first_unlogged_column(const List *columns);

#endif
