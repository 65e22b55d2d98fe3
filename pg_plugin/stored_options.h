/*
 * stored_options.h
 *	  The extension's table of options per slot.  Everything here needs a transaction.
 */
#ifndef PGSLUICE_STORED_OPTIONS_H
#define PGSLUICE_STORED_OPTIONS_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"

/* The slot's options as DefElems, as they are now; none if the extension is not installed. */
extern List *stored_options_read(const char *slot_name);

/* Makes readers that start from now on wait until this transaction ends. */
extern void stored_options_lock_for_change(void);

extern bool is_stored_options_table(Relation relation);

#endif
