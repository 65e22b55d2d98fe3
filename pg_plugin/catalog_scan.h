/*
 * catalog_scan.h
 *	  Applies options to the tables that the database has now.  Needs a transaction.
 */
#ifndef PGSLUICE_CATALOG_SCAN_H
#define PGSLUICE_CATALOG_SCAN_H

#include "table.h"

/* The table, and whatever the visitor allocates, is freed when it returns. */
typedef void (*TableVisitor)(const Table *table, Relation relation, void *arg);

/*
 * Visits each table whose rows the options would send.  Unless it may wait, it passes over one
 * that is locked against readers.
 */
extern void visit_captured_tables(const Options *options, bool may_wait, TableVisitor visit,
								  void *arg);

/* Raises an error if hash-columns names a column that a delete would lack. */
extern void refuse_unlogged_hash_columns(const Options *options, bool may_wait);

/* Warns of each pattern in the option's value that matches no table or column. */
extern void warn_of_unmatched_patterns(const OptionDefinition *option, const Options *options);

#endif
