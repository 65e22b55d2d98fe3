/*
 * options.h
 *	  The plugin's options: one table of definitions, and the parser that follows it.
 */
#ifndef PGSLUICE_OPTIONS_H
#define PGSLUICE_OPTIONS_H

#include "nodes/pg_list.h"

/* With the largest batch before it, such a row still fits the server's 1 GB buffers. */
#define LARGEST_ROW_BYTES (1000 * 1024 * 1024)

typedef enum PartitionNames
{
	PARTITION_NAMES_ROOT,
	PARTITION_NAMES_LEAF
} PartitionNames;

/* Every List holds Patterns. */
typedef struct Options
{
	int batch_protocol; /* its version, or 0 for the row protocol */
	List *include_tables;
	List *exclude_tables;
	List *exclude_columns;
	int operations; /* a bit for each of the wire's INSERT, UPDATE and DELETE */
	bool truncate;
	List *include_messages;
	List *exclude_messages;
	List *exclude_origins;
	bool empty_transactions;
	int partition_names;
	bool hints;
	List *hash_columns;
	int max_row_bytes;
	int batch_bytes;
	bool hold;
	bool keyless_updates;
	bool debug_mode;
} Options;

typedef enum OptionType
{
	OPTION_BOOLEAN,
	OPTION_VERSION,
	OPTION_SIZE,
	OPTION_CHOICE,
	OPTION_CHOICES,
	OPTION_PATTERNS,
	OPTION_EXCLUSIONS /* patterns that add up, so that a reader cannot undo stored ones */
} OptionType;

/* What an option's patterns name, where the catalog can be searched for it. */
typedef enum PatternSubject
{
	NAMES_OTHER,
	NAMES_TABLES,
	NAMES_COLUMNS
} PatternSubject;

typedef struct OptionDefinition
{
	const char *name;
	OptionType type;
	size_t offset;             /* in Options */
	const char *row_default;   /* NULL: not set */
	const char *batch_default; /* NULL: as row_default */
	const char *help;
	const char *const *choices; /* ends with NULL */
	int maximum;                /* of a version or a size */
	bool reader_only;           /* cannot be stored */
	PatternSubject subject;
} OptionDefinition;

/* Ends with an entry that has no name. */
extern const OptionDefinition option_definitions[];

/* Raises an error for an unknown name. */
extern const OptionDefinition *option_find(const char *name);

/* The values that an option takes, in words. */
extern char *option_valid_values(const OptionDefinition *option);

/* Both lists hold DefElems.  Raises an error that names the valid choices for a bad one. */
extern Options *options_parse(const List *stored, const List *given);

extern bool options_mention(const List *elements, const char *name);

#endif
