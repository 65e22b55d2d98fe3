/*
 * table_description.c
 *	  The batch protocol's description of a table.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "table_description.h"

static void
describe_element(Pgsluice__Column *message, Oid element)
{
	int16 length;
	bool by_value;
	char alignment;
	char delimiter;
	Oid parameter;
	Oid function;

	get_type_io_data(element, IOFunc_output, &length, &by_value, &alignment, &delimiter, &parameter,
					 &function);
	message->has_element_oid = true;
	message->element_oid = getBaseTypeAndTypmod(element, &message->type_modifier);
	message->has_element_delimiter = true;
	message->element_delimiter = (unsigned char) delimiter;
}

static Pgsluice__Column *
describe_column(const Column *column)
{
	Pgsluice__Column *message = palloc(sizeof(Pgsluice__Column));
	const ValueType *type = &column->type;
	bool is_text = type->kind == KIND_TEXT || type->kind == KIND_OUTPUT;

	pgsluice__column__init(message);
	message->name = utf8_name(column->name);
	message->type_oid = type->oid;
	message->type_modifier = type->modifier;
	message->format = is_text ? PGSLUICE__FORMAT__FORMAT_TEXT : PGSLUICE__FORMAT__FORMAT_BINARY;
	message->not_null = column->not_null;
	message->type_name =
		utf8_name(format_type_with_typemod(column->declared_type, column->declared_modifier));
	/* int2vector and oidvector have elements too, but are not written as arrays. */
	if (type->output.fn_oid == F_ARRAY_OUT)
		describe_element(message, get_element_type(type->oid));
	if (type->oid == MONEYOID || message->element_oid == MONEYOID)
	{
		message->has_money_scale = true;
		message->money_scale = money_scale();
	}
	return message;
}

static void
describe_key(Pgsluice__Table *message, const List *key, const List *columns)
{
	ListCell *cell;

	message->key = palloc(list_length(key) * sizeof(uint32));
	message->excluded_key_columns = palloc(list_length(key) * sizeof(char *));
	foreach(cell, key)
	{
		const Column *column = lfirst(cell);

		if (!list_member_ptr(columns, column))
			message->excluded_key_columns[message->n_excluded_key_columns++] =
				utf8_name(column->name);
	}
	if (message->n_excluded_key_columns > 0)
		return;

	message->n_key = list_length(key);
	foreach(cell, columns)
	{
		const Column *column = lfirst(cell);

		if (column->key_position > 0)
			message->key[column->key_position - 1] = foreach_current_index(cell);
	}
}

static Bytes
pack_alone(Pgsluice__Table *table, MemoryContext destination)
{
	Pgsluice__Batch batch = PGSLUICE__BATCH__INIT;
	uint8 *packed;

	batch.n_tables = 1;
	batch.tables = &table;
	packed = MemoryContextAlloc(destination, pgsluice__batch__get_packed_size(&batch));
	return (Bytes){(const char *) packed, pgsluice__batch__pack(&batch, packed)};
}

Bytes
pack_description(const CapturedTable *captured, const List *columns, uint32 id)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgsluice description", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	const Table *table = captured->table;
	Pgsluice__Table message = PGSLUICE__TABLE__INIT;
	ListCell *cell;
	Bytes packed;

	message.id = id;
	message.oid = table->named_relid;
	message.schema = utf8_name(table->schema);
	message.name = utf8_name(table->name);
	message.columns = palloc(list_length(columns) * sizeof(Pgsluice__Column *));
	foreach(cell, columns)
		message.columns[message.n_columns++] = describe_column(lfirst(cell));
	describe_key(&message, table->key, columns);
	if (table->partition != NULL)
		message.partition = utf8_name(table->partition);
	if (captured->hints.problem != NULL)
		message.hint_problem = utf8_name(captured->hints.problem);

	packed = pack_alone(&message, caller);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return packed;
}
