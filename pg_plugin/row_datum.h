/*
 * row_datum.h
 *	  Puts one value in a DatumMessage, in the member that decoderbufs uses for its type.
 */
#ifndef PGSLUICE_ROW_DATUM_H
#define PGSLUICE_ROW_DATUM_H

#include "protocol.h"

/*
 * Returns false, and sets no member, if the value needs more than limit bytes.  Otherwise adds
 * its size to *used.  The message borrows from the datum and the current memory context.
 */
extern bool set_datum(Pgsluice__DatumMessage *message, Column *column, Datum datum, size_t limit,
					  size_t *used);

#endif
