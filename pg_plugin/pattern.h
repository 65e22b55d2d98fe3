/*
 * pattern.h
 *	  The globs and regular expressions that options use to name things.
 */
#ifndef PGSLUICE_PATTERN_H
#define PGSLUICE_PATTERN_H

#include "nodes/pg_list.h"

typedef struct Pattern
{
	const char *source;
	text *regex; /* NULL when the pattern is a plain name */
} Pattern;

/* Raises an error if the source is not a valid pattern. */
extern Pattern *pattern_compile(const char *source);

/* Matching needs no transaction.  Names are in the server's encoding. */
extern bool pattern_matches(const Pattern *pattern, const char *name);
extern bool any_pattern_matches(const List *patterns, const char *name);

#endif
