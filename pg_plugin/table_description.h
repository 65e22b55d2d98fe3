/*
 * table_description.h
 *	  The batch protocol's description of a table.
 */
#ifndef PGSLUICE_TABLE_DESCRIPTION_H
#define PGSLUICE_TABLE_DESCRIPTION_H

#include "protocol.h"

/*
 * Packs a Batch that holds only this description.  Put in front of another packed Batch, it reads
 * as part of that one.  columns are those whose values the rows carry.
 */
extern Bytes pack_description(const CapturedTable *captured, const List *columns, uint32 id);

#endif
