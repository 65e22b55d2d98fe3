/*
 * table_key.h
 *	  Finds a table's key, and the columns that its old rows hold.
 */
#ifndef PGSLUICE_TABLE_KEY_H
#define PGSLUICE_TABLE_KEY_H

#include "table.h"

/* The table has its columns already.  The relation holds its rows; named lends it its name. */
extern void table_add_key(Table *table, Relation relation, Relation named);

#endif
