/*
 * sql_options.c
 *	  The SQL functions that list and check options, and show what they capture.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "catalog_scan.h"
#include "compat.h"
#include "hints.h"
#include "stored_options.h"

PG_FUNCTION_INFO_V1(pgsluice_option_definitions);
PG_FUNCTION_INFO_V1(pgsluice_check_option);
PG_FUNCTION_INFO_V1(pgsluice_lock_options);
PG_FUNCTION_INFO_V1(pgsluice_replaces_decoderbufs);
PG_FUNCTION_INFO_V1(pgsluice_captured_tables);

/* A pointer that is NULL makes an SQL NULL. */
static Datum
text_or_null(const char *value, bool *is_null)
{
	*is_null = value == NULL;
	return value != NULL ? CStringGetTextDatum(value) : (Datum) 0;
}

PGDLLEXPORT Datum
pgsluice_option_definitions(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = begin_result_set(fcinfo);

	for (const OptionDefinition *option = option_definitions; option->name; option++)
	{
		const char *batch_default =
			option->batch_default ? option->batch_default : option->row_default;
		bool nulls[6] = {false};
		Datum values[6] = {
			CStringGetTextDatum(option->name),
			CStringGetTextDatum(option_valid_values(option)),
			text_or_null(option->row_default, &nulls[2]),
			text_or_null(batch_default, &nulls[3]),
			BoolGetDatum(!option->reader_only),
			CStringGetTextDatum(option->help),
		};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}

static DefElem *
make_option(Datum name, Datum value)
{
	return makeDefElem(TextDatumGetCString(name), (Node *) makeString(TextDatumGetCString(value)),
					   -1);
}

/* Checks a slot's options as they would be with this one set, or only its name if it has no value.
 */
PGDLLEXPORT Datum
pgsluice_check_option(PG_FUNCTION_ARGS)
{
	const OptionDefinition *option;
	List *stored = NIL;
	List *current;
	DefElem *changed;
	Options *options;
	ListCell *cell;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("the slot and the option's name must not be null"));
	ReplicationSlotValidateName(TextDatumGetCString(PG_GETARG_DATUM(0)), ERROR);
	option = option_find(TextDatumGetCString(PG_GETARG_DATUM(1)));
	if (PG_ARGISNULL(2))
		PG_RETURN_VOID();

	changed = make_option(PG_GETARG_DATUM(1), PG_GETARG_DATUM(2));
	current = stored_options_read(TextDatumGetCString(PG_GETARG_DATUM(0)));
	foreach(cell, current)
	{
		if (strcmp(lfirst_node(DefElem, cell)->defname, changed->defname) != 0)
			stored = lappend(stored, lfirst(cell));
	}
	options = options_parse(lappend(stored, changed), NIL);
	if (strcmp(changed->defname, "hash-columns") == 0)
		refuse_unlogged_hash_columns(options, true);
	warn_of_unmatched_patterns(option, options);
	PG_RETURN_VOID();
}

PGDLLEXPORT Datum
pgsluice_lock_options(PG_FUNCTION_ARGS)
{
	stored_options_lock_for_change();
	PG_RETURN_VOID();
}

PGDLLEXPORT Datum
pgsluice_replaces_decoderbufs(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(load_external_function("decoderbufs", "pgsluice_reads_stored_options", false,
										  NULL) != NULL);
}

static List *
given_options(ArrayType *array)
{
	List *options = NIL;
	Datum *items;
	int count;

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &items, NULL, &count);
	if (count % 2 != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("options must be pairs of a name and a value"));
	for (int i = 0; i < count; i += 2)
		options = lappend(options, make_option(items[i], items[i + 1]));
	return options;
}

static Datum
column_names(const List *columns)
{
	Datum *names = palloc(list_length(columns) * sizeof(Datum));
	int count = 0;
	ListCell *cell;

	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);

		if (!column->is_virtual)
			names[count++] = CStringGetTextDatum(column->name);
	}
	return PointerGetDatum(construct_array(names, count, TEXTOID, -1, false, TYPALIGN_INT));
}

static void
put_table(const Table *table, Relation relation, void *arg)
{
	ReturnSetInfo *result = arg;
	bool nulls[6] = {false};
	Datum values[6] = {
		ObjectIdGetDatum(table->relid),
		ObjectIdGetDatum(table->named_relid),
		column_names(table->columns),
		column_names(table->key),
		BoolGetDatum(table->logs_old_rows && first_unlogged_column(table->key) == NULL),
		text_or_null(hints_plan(table, relation).problem, &nulls[5]),
	};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

PGDLLEXPORT Datum
pgsluice_captured_tables(PG_FUNCTION_ARGS)
{
	List *stored = stored_options_read(TextDatumGetCString(PG_GETARG_DATUM(0)));
	Options *options = options_parse(stored, given_options(PG_GETARG_ARRAYTYPE_P(1)));

	visit_captured_tables(options, true, put_table, begin_result_set(fcinfo));
	return (Datum) 0;
}
