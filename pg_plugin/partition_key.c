/*
 * partition_key.c
 *	  The columns and expressions over which a row's partition hash is computed.
 *
 * The key is read from the catalog, because RelationGetPartitionKey simplifies its expressions
 * and so may run a table owner's code with the rights of the replication role.
 */
#include "postgres.h"

#include "access/hash.h"
#include "catalog/partition.h"
#include "catalog/pg_language.h"
#include "catalog/pg_partitioned_table.h"
#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "compat.h"
#include "guard.h"
#include "hash.h"
#include "partition_key.h"

typedef struct KeyPart
{
	const Column *column; /* or else */
	ExprState *expression;
	FmgrInfo function;
	Oid collation;
} KeyPart;

/* A key while it is read from the catalog. */
typedef struct KeySource
{
	PartitionKeyPlan *key;
	const Table *table;
	Relation relation;
	Oid ancestor;
} KeySource;

/* Only a superuser can create a function in C.  Others might read tables, or do anything. */
static bool
is_user_code(Oid function, void *unused)
{
	HeapTuple tuple;
	Oid language;

	if (function < FirstNormalObjectId)
		return false;
	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	if (!HeapTupleIsValid(tuple))
		return true;
	language = ((Form_pg_proc) GETSTRUCT(tuple))->prolang;
	ReleaseSysCache(tuple);
	return language != INTERNALlanguageId && language != ClanguageId;
}

static KeyPart *
add_part(PartitionKeyPlan *key, Oid function, Oid collation)
{
	KeyPart *part = palloc0(sizeof(KeyPart));

	if (!OidIsValid(function))
		key->problem = "a type in the key has no hash function";
	else if (is_user_code(function, NULL))
		key->problem = "a hash function of the key is neither built in nor written in C";
	else
		fmgr_info(function, &part->function);
	part->collation = collation;
	key->may_fail |= function >= FirstNormalObjectId || collation >= FirstNormalObjectId;
	key->parts = lappend(key->parts, part);
	return part;
}

static void
read_column(PartitionKeyPlan *key, KeyPart *part, Column *column)
{
	part->column = column;
	key->columns = list_append_unique_ptr(key->columns, column);
	key->may_fail |= column->type.oid >= FirstNormalObjectId;
}

PartitionKeyPlan *
partition_key_of_columns(List *columns)
{
	PartitionKeyPlan *key = palloc0(sizeof(PartitionKeyPlan));
	ListCell *cell;

	foreach(cell, columns)
	{
		Column *column = lfirst(cell);
		Oid function = default_hash_function(column->type.oid);

		read_column(key, add_part(key, function, column->collation), column);
	}
	return key;
}

/* Points the expression at the partition's own columns.  Returns true if it is unsafe to run. */
static bool
adapt_expression(Node *node, void *arg)
{
	KeySource *source = arg;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
	{
		Var *var = (Var *) node;
		Column *column;

		if (var->varattno <= 0)
			return true;
		column = table_column(source->table, source->ancestor, var->varattno);
		var->varattno = (AttrNumber) (column->attribute + 1);
		source->key->columns = list_append_unique_ptr(source->key->columns, column);
		return false;
	}
	/* A domain's constraints can call any function. */
	if (IsA(node, CoerceToDomain) || check_functions_in_node(node, is_user_code, NULL))
		return true;
	return expression_tree_walker(node, AS_WALKER(adapt_expression), source);
}

static void
read_expression(KeySource *source, KeyPart *part, Node *expression)
{
	PartitionKeyPlan *key = source->key;

	if (adapt_expression(expression, source))
	{
		key->problem =
			"the partition key uses a whole row, a domain, or a function that is neither built in nor written in C";
		return;
	}
	part->expression = ExecInitExpr(expression_planner((Expr *) expression), NULL);
	key->may_fail = true;
	if (key->expressions == NULL)
	{
		TupleDesc shape = CreateTupleDescCopy(RelationGetDescr(source->relation));

		key->expressions = CreateStandaloneExprContext();
		key->expressions->ecxt_scantuple = MakeSingleTupleTableSlot(shape, &TTSOpsVirtual);
		ExecStoreAllNullTuple(key->expressions->ecxt_scantuple);
	}
}

static Pointer
catalog_field(HeapTuple tuple, AttrNumber number)
{
	bool is_null;
	Datum datum = SysCacheGetAttr(PARTRELID, tuple, number, &is_null);

	return is_null ? NULL : DatumGetPointer(datum);
}

static void
read_key(void *arg)
{
	KeySource *source = arg;
	HeapTuple tuple = SearchSysCacheCopy1(PARTRELID, ObjectIdGetDatum(source->ancestor));
	Form_pg_partitioned_table form = (Form_pg_partitioned_table) GETSTRUCT(tuple);
	oidvector *classes = (oidvector *) catalog_field(tuple, Anum_pg_partitioned_table_partclass);
	oidvector *collations =
		(oidvector *) catalog_field(tuple, Anum_pg_partitioned_table_partcollation);
	text *trees = (text *) catalog_field(tuple, Anum_pg_partitioned_table_partexprs);
	List *expressions = trees != NULL ? stringToNode(text_to_cstring(trees)) : NIL;
	int next_expression = 0;

	for (int i = 0; i < form->partnatts; i++)
	{
		Oid type = get_opclass_input_type(classes->values[i]);
		Oid function = get_opfamily_proc(get_opclass_family(classes->values[i]), type, type,
										 HASHEXTENDED_PROC);
		KeyPart *part = add_part(source->key, function, collations->values[i]);
		AttrNumber number = form->partattrs.values[i];

		if (number != InvalidAttrNumber)
			read_column(source->key, part, table_column(source->table, source->ancestor, number));
		else
			read_expression(source, part, list_nth(expressions, next_expression++));
	}
}

static bool
is_partitioned_by_hash(Oid relid)
{
	HeapTuple tuple = SearchSysCache1(PARTRELID, ObjectIdGetDatum(relid));
	bool by_hash;

	if (!HeapTupleIsValid(tuple))
		return false;
	by_hash = ((Form_pg_partitioned_table) GETSTRUCT(tuple))->partstrat == PARTITION_STRATEGY_HASH;
	ReleaseSysCache(tuple);
	return by_hash;
}

PartitionKeyPlan *
partition_key_of_ancestor(const Table *table, Relation relation)
{
	KeySource source = {NULL, table, relation, InvalidOid};
	const char *error;
	ListCell *cell;

	foreach(cell, table->ancestors)
	{
		if (is_partitioned_by_hash(lfirst_oid(cell)))
			source.ancestor = lfirst_oid(cell);
	}
	if (!OidIsValid(source.ancestor))
		return NULL;

	source.key = palloc0(sizeof(PartitionKeyPlan));
	error = run_guarded(read_key, &source);
	if (error != NULL)
		source.key->problem = error;
	return source.key;
}

typedef struct HashCall
{
	const PartitionKeyPlan *key;
	const Row *row;
	uint64 hash;
} HashCall;

static void
hash_parts(void *arg)
{
	HashCall *call = arg;
	ListCell *cell;

	foreach(cell, call->key->parts)
	{
		KeyPart *part = lfirst(cell);
		Datum datum = 0;
		bool is_null;

		if (part->column != NULL)
			is_null = row_value(call->row, part->column, &datum) != PRESENT;
		else
			datum = ExecEvalExpr(part->expression, call->key->expressions, &is_null);
		if (!is_null)
			call->hash = partition_hash_add(call->hash, &part->function, part->collation, datum);
	}
}

bool
partition_key_hash(const PartitionKeyPlan *key, const Row *row, uint64 *hash)
{
	HashCall call = {key, row, 0};
	ListCell *cell;

	foreach(cell, key->columns)
	{
		const Column *column = lfirst(cell);
		Datum datum = 0;
		Presence presence = row_value(row, column, &datum);

		if (presence != PRESENT && presence != SQL_NULL)
			return false;
		if (key->expressions != NULL)
		{
			key->expressions->ecxt_scantuple->tts_values[column->attribute] = datum;
			key->expressions->ecxt_scantuple->tts_isnull[column->attribute] = presence == SQL_NULL;
		}
	}
	if (!key->may_fail)
		hash_parts(&call);
	else if (run_guarded(hash_parts, &call) != NULL)
		return false;
	*hash = call.hash;
	return true;
}
