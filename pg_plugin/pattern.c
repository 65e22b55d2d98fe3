/*
 * pattern.c
 *	  The globs and regular expressions that options use to name things.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "lib/stringinfo.h"
#include "regex/regex.h"
#include "utils/builtins.h"

#include "pattern.h"

#define REGEX_PREFIX "re:"

static char *
glob_to_regex(const char *glob)
{
	StringInfoData regex;

	initStringInfo(&regex);
	for (const char *c = glob; *c != '\0'; c++)
	{
		if (*c == '*' || *c == '?')
		{
			appendStringInfoString(&regex, *c == '*' ? ".*" : ".");
			continue;
		}
		if (*c == '\\')
			c++;
		if (*c == '\0')
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("pattern \"%s\" ends in a backslash", glob),
					errhint("Write two backslashes to match one."));
		if (strchr("\\^$.|?*+()[]{}", *c) != NULL)
			appendStringInfoChar(&regex, '\\');
		appendStringInfoChar(&regex, *c);
	}
	return regex.data;
}

static text *
checked_regex(const char *source)
{
	text *regex = cstring_to_text(source);

	RE_compile_and_cache(regex, REG_ADVANCED, C_COLLATION_OID);
	return regex;
}

Pattern *
pattern_compile(const char *source)
{
	Pattern *pattern = palloc0(sizeof(Pattern));
	const char *body;
	int options_length = 0;

	pattern->source = source;
	if (strncmp(source, REGEX_PREFIX, strlen(REGEX_PREFIX)) == 0)
	{
		/* Checked alone first, because "a)|(b" would be valid inside the anchors. */
		body = source + strlen(REGEX_PREFIX);
		checked_regex(body);

		/* Options such as (?i) must stay first. */
		if (strncmp(body, "(?", 2) == 0 && isalpha((unsigned char) body[2]))
			options_length = (int) strcspn(body, ")") + 1;
	}
	else if (strpbrk(source, "*?\\") != NULL)
		body = glob_to_regex(source);
	else
		return pattern; /* the server caches few expressions, and lists of names can be long */

	pattern->regex =
		checked_regex(psprintf("%.*s^(?:%s)$", options_length, body, body + options_length));
	return pattern;
}

bool
pattern_matches(const Pattern *pattern, const char *name)
{
	if (pattern->regex == NULL)
		return strcmp(pattern->source, name) == 0;
	return RE_compile_and_execute(pattern->regex, unconstify(char *, name), (int) strlen(name),
								  REG_ADVANCED, C_COLLATION_OID, 0, NULL);
}

bool
any_pattern_matches(const List *patterns, const char *name)
{
	ListCell *cell;

	foreach(cell, patterns)
	{
		if (pattern_matches(lfirst(cell), name))
			return true;
	}
	return false;
}
