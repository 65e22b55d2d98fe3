/*
 * guard.c
 *	  Runs code whose failure on one row must not stop the slot.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "guard.h"

/* Swallowing one of these would make the output depend on the moment at which it is read. */
static bool
is_transient(int sqlstate)
{
	int category = ERRCODE_TO_CATEGORY(sqlstate);

	return category == ERRCODE_INSUFFICIENT_RESOURCES ||
		   category == ERRCODE_OPERATOR_INTERVENTION || category == ERRCODE_TRANSACTION_ROLLBACK ||
		   category == ERRCODE_SYSTEM_ERROR || sqlstate == ERRCODE_LOCK_NOT_AVAILABLE;
}

char *
run_guarded(void (*work)(void *), void *arg)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		work(arg);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;

	if (error == NULL)
		return NULL;
	if (is_transient(error->sqlerrcode))
		ReThrowError(error);
	return error->message;
}
