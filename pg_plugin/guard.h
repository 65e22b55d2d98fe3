/*
 * guard.h
 *	  Runs code whose failure on one row must not stop the slot.
 */
#ifndef PGSLUICE_GUARD_H
#define PGSLUICE_GUARD_H

/*
 * Calls work(arg) in a subtransaction, which costs a microsecond or two.  Returns NULL, or the
 * message of the error that it raised.  Errors that a retry can get past are raised again.
 */
extern char *run_guarded(void (*work)(void *), void *arg);

#endif
