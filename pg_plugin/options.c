/*
 * options.c
 *	  The plugin's options: one table of definitions, and the parser that follows it.
 */
#include "postgres.h"

#include "commands/defrem.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/varlena.h"

#include "options.h"
#include "pattern.h"

#define MEGABYTE (1024 * 1024)
#define FIELD(name) offsetof(Options, name)

/* In the order of the wire's Op and of PartitionNames. */
static const char *const operations[] = {"insert", "update", "delete", NULL};
static const char *const partition_names[] = {"root", "leaf", NULL};

const OptionDefinition option_definitions[] = {
	{"batch-protocol", OPTION_VERSION, FIELD(batch_protocol), NULL, NULL,
	 "Use this version of the batch protocol instead of the row protocol.", .maximum = 1,
	 .reader_only = true},
	{"include-tables", OPTION_PATTERNS, FIELD(include_tables), "*", NULL,
	 "Send the tables whose schema.table matches.", .subject = NAMES_TABLES},
	{"exclude-tables", OPTION_EXCLUSIONS, FIELD(exclude_tables), "", NULL,
	 "Never send the tables whose schema.table matches.", .subject = NAMES_TABLES},
	{"exclude-columns", OPTION_EXCLUSIONS, FIELD(exclude_columns), "", NULL,
	 "Never send the columns whose schema.table.column matches.", .subject = NAMES_COLUMNS},
	{"operations", OPTION_CHOICES, FIELD(operations), "insert,update,delete", NULL,
	 "Send these kinds of row change.", .choices = operations},
	{"truncate", OPTION_BOOLEAN, FIELD(truncate), "on", NULL, "Send truncates."},
	{"include-messages", OPTION_PATTERNS, FIELD(include_messages), "*", "",
	 "Send the logical messages whose prefix matches."},
	{"exclude-messages", OPTION_EXCLUSIONS, FIELD(exclude_messages), "", NULL,
	 "Never send the logical messages whose prefix matches."},
	{"exclude-origins", OPTION_EXCLUSIONS, FIELD(exclude_origins), "", NULL,
	 "Never send the changes of transactions replayed from a replication origin that matches."},
	{"empty-transactions", OPTION_BOOLEAN, FIELD(empty_transactions), "on", "off",
	 "Send transactions that have no change to send."},
	{"partition-names", OPTION_CHOICE, FIELD(partition_names), "leaf", "root",
	 "Send a partition's rows under its topmost included ancestor, or under its own name.",
	 .choices = partition_names},
	{"hints", OPTION_BOOLEAN, FIELD(hints), "on", NULL, "Send both partition hints with each row."},
	{"hash-columns", OPTION_PATTERNS, FIELD(hash_columns), "", NULL,
	 "Compute a table's hints over the columns whose schema.table.column matches, not its key.",
	 .subject = NAMES_COLUMNS},
	{"max-row-size", OPTION_SIZE, FIELD(max_row_bytes), "1000MB", "256MB",
	 "Mark a change whose values exceed this size as too large, and leave them out.",
	 .maximum = LARGEST_ROW_BYTES},
	{"batch-size", OPTION_SIZE, FIELD(batch_bytes), "256kB", NULL,
	 "Batch protocol: send a batch when it reaches this size.", .maximum = 16 * MEGABYTE},
	{"hold", OPTION_BOOLEAN, FIELD(hold), "on", NULL,
	 "Batch protocol: let transactions share a batch while more WAL is waiting."},
	{"keyless-updates", OPTION_BOOLEAN, FIELD(keyless_updates), "off", NULL,
	 "Row protocol: fill new_tuple for updates of tables that have no replica identity."},
	{"debug-mode", OPTION_BOOLEAN, FIELD(debug_mode), "off", NULL,
	 "Row protocol: write text for people to read instead of Protocol Buffers."},
	{NULL},
};

static void
append_item(StringInfo list, const char *item)
{
	appendStringInfo(list, "%s%s", list->len > 0 ? ", " : "", item);
}

const OptionDefinition *
option_find(const char *name)
{
	StringInfoData names;

	for (const OptionDefinition *option = option_definitions; option->name; option++)
	{
		if (strcmp(option->name, name) == 0)
			return option;
	}

	initStringInfo(&names);
	for (const OptionDefinition *option = option_definitions; option->name; option++)
		append_item(&names, option->name);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unknown pgsluice option \"%s\"", name),
			errhint("Valid options: %s.", names.data));
}

char *
option_valid_values(const OptionDefinition *option)
{
	StringInfoData items;

	initStringInfo(&items);
	switch (option->type)
	{
		case OPTION_BOOLEAN:
			return pstrdup("on, off");
		case OPTION_VERSION:
			for (int version = 1; version <= option->maximum; version++)
				append_item(&items, psprintf("%d", version));
			return items.data;
		case OPTION_SIZE:
			return psprintf("a size from 1B to %dMB", option->maximum / MEGABYTE);
		case OPTION_CHOICE:
		case OPTION_CHOICES:
			for (const char *const *choice = option->choices; *choice; choice++)
				append_item(&items, *choice);
			return option->type == OPTION_CHOICE ? items.data
												 : psprintf("a list of %s", items.data);
		case OPTION_PATTERNS:
		case OPTION_EXCLUSIONS:
			return pstrdup("a list of patterns");
	}
	pg_unreachable();
}

static bool
parse_choice(const OptionDefinition *option, const char *value, int *result)
{
	for (*result = 0; option->choices[*result] != NULL; (*result)++)
	{
		if (pg_strcasecmp(option->choices[*result], value) == 0)
			return true;
	}
	return false;
}

static bool
parse_choices(const OptionDefinition *option, const char *value, int *result)
{
	List *items;
	ListCell *cell;

	if (!SplitGUCList(pstrdup(value), ',', &items))
		return false;
	*result = 0;
	foreach(cell, items)
	{
		int choice;

		if (!parse_choice(option, lfirst(cell), &choice))
			return false;
		*result |= 1 << choice;
	}
	return true;
}

static bool
parse_patterns(const OptionDefinition *option, const char *value, List **result)
{
	List *items;
	ListCell *cell;

	if (!SplitGUCList(pstrdup(value), ',', &items))
		return false;
	if (option->type != OPTION_EXCLUSIONS)
		*result = NIL;
	foreach(cell, items)
		*result = lappend(*result, pattern_compile(lfirst(cell)));
	return true;
}

static bool
parse_number(const OptionDefinition *option, const char *value, int *result)
{
	int unit = option->type == OPTION_SIZE ? GUC_UNIT_BYTE : 0;

	return parse_int(value, result, unit, NULL) && *result >= 1 && *result <= option->maximum;
}

static bool
parse_value(const OptionDefinition *option, const char *value, void *field)
{
	switch (option->type)
	{
		case OPTION_BOOLEAN:
			return parse_bool(value, field);
		case OPTION_VERSION:
		case OPTION_SIZE:
			return parse_number(option, value, field);
		case OPTION_CHOICE:
			return parse_choice(option, value, field);
		case OPTION_CHOICES:
			return parse_choices(option, value, field);
		case OPTION_PATTERNS:
		case OPTION_EXCLUSIONS:
			return parse_patterns(option, value, field);
	}
	pg_unreachable();
}

static void
apply_value(Options *options, const OptionDefinition *option, const char *value)
{
	bool is_list = option->type == OPTION_PATTERNS || option->type == OPTION_EXCLUSIONS;

	if (!parse_value(option, value, (char *) options + option->offset))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid value \"%s\" for pgsluice option \"%s\"", value, option->name),
			errhint(
				"Valid values: %s.%s", option_valid_values(option),
				is_list
					? " Separate them with commas, and put one that holds a comma or a space in double quotes."
					: ""));
}

static void
name_option(void *description)
{
	errcontext("%s", (const char *) description);
}

static void
apply_element(Options *options, DefElem *element, bool stored)
{
	ErrorContextCallback context = {
		.previous = error_context_stack,
		.callback = name_option,
		.arg = psprintf("%s option \"%s\"", stored ? "stored" : "reader's", element->defname),
	};
	const OptionDefinition *option;
	bool is_bare_flag;

	error_context_stack = &context;
	option = option_find(element->defname);
	if (stored && option->reader_only)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("pgsluice option \"%s\" cannot be stored", option->name),
				errdetail("Only the reader knows which protocol it understands."));
	is_bare_flag = element->arg == NULL && option->type == OPTION_BOOLEAN;
	apply_value(options, option, is_bare_flag ? "on" : defGetString(element));
	error_context_stack = context.previous;
}

bool
options_mention(const List *elements, const char *name)
{
	ListCell *cell;

	foreach(cell, elements)
	{
		if (strcmp(lfirst_node(DefElem, cell)->defname, name) == 0)
			return true;
	}
	return false;
}

Options *
options_parse(const List *stored, const List *given)
{
	Options *options = palloc0(sizeof(Options));
	bool batch = options_mention(given, "batch-protocol");
	ListCell *cell;

	for (const OptionDefinition *option = option_definitions; option->name; option++)
	{
		if (batch && option->batch_default != NULL)
			apply_value(options, option, option->batch_default);
		else if (option->row_default != NULL)
			apply_value(options, option, option->row_default);
	}
	foreach(cell, stored)
		apply_element(options, lfirst(cell), true);
	foreach(cell, given)
		apply_element(options, lfirst(cell), false);
	return options;
}
