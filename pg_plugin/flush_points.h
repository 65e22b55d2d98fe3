/*
 * flush_points.h
 *	  The idle callback that the output plugin API lacks.
 */
#ifndef PGSLUICE_FLUSH_POINTS_H
#define PGSLUICE_FLUSH_POINTS_H

#include "replication/logical.h"

/*
 * Called between WAL records, and may write.  Every record that ends at or before progress has
 * been decoded.  caught_up says that no more WAL can be read yet.
 */
typedef void (*FlushCallback)(void *arg, XLogRecPtr progress, bool caught_up);

/* Calls back before the walsender would wait, and after every few megabytes of WAL. */
extern void flush_points_install(LogicalDecodingContext *ctx, FlushCallback callback, void *arg);

#endif
