/*
 * sql_hints.c
 *	  The SQL functions that compute the two partition hints.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "funcapi.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "hash.h"

PG_FUNCTION_INFO_V1(pgsluice_hash);
PG_FUNCTION_INFO_V1(pgsluice_partition_hash);

typedef struct Arguments
{
	int count; /* negative for VARIADIC NULL */
	Datum *values;
	Oid *types;
	bool *nulls;
} Arguments;

static Arguments
get_arguments(FunctionCallInfo fcinfo)
{
	Arguments arguments;

	arguments.count = extract_variadic_args(fcinfo, 0, true, &arguments.values, &arguments.types,
											&arguments.nulls);
	return arguments;
}

PGDLLEXPORT Datum
pgsluice_hash(PG_FUNCTION_ARGS)
{
	Arguments arguments = get_arguments(fcinfo);
	TextHash hash;

	if (arguments.count < 0)
		PG_RETURN_NULL();
	utf8_prepare();
	text_hash_begin(&hash);
	for (int i = 0; i < arguments.count; i++)
	{
		ValueType type;

		value_type_init(&type, arguments.types[i], -1);
		if (!text_hash_add(&hash, &type, arguments.values[i], arguments.nulls[i]))
			PG_RETURN_NULL();
	}
	PG_RETURN_INT64(text_hash_end(&hash));
}

/* Each column of a key has its own collation, where the call as a whole may have none. */
static Oid
argument_collation(FunctionCallInfo fcinfo, int index)
{
	Node *call = fcinfo->flinfo->fn_expr;
	Oid collation = PG_GET_COLLATION();

	if (IsA(call, FuncExpr) && !get_fn_expr_variadic(fcinfo->flinfo))
		collation = exprCollation(list_nth(((FuncExpr *) call)->args, index));
	return OidIsValid(collation) ? collation : DEFAULT_COLLATION_OID;
}

PGDLLEXPORT Datum
pgsluice_partition_hash(PG_FUNCTION_ARGS)
{
	Arguments arguments = get_arguments(fcinfo);
	uint64 hash = 0;

	if (arguments.count < 0)
		PG_RETURN_NULL();
	for (int i = 0; i < arguments.count; i++)
	{
		Oid function = default_hash_function(getBaseType(arguments.types[i]));
		FmgrInfo call;

		if (!OidIsValid(function))
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
					errmsg("type %s has no hash function", format_type_be(arguments.types[i])));
		fmgr_info(function, &call);
		if (!arguments.nulls[i])
			hash =
				partition_hash_add(hash, &call, argument_collation(fcinfo, i), arguments.values[i]);
	}
	/* No integer type of SQL holds 64 unsigned bits. */
	return DirectFunctionCall3(numeric_in, CStringGetDatum(psprintf(UINT64_FORMAT, hash)),
							   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
}
