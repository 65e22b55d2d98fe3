/*
 * jsonb_text.h
 *	  The same text as jsonb_out, which copies each string twice and appends it byte by byte.
 */
#ifndef PGSLUICE_JSONB_TEXT_H
#define PGSLUICE_JSONB_TEXT_H

#include "utf8.h"

/* Allocates in the current memory context. */
extern Bytes jsonb_text(Datum datum);

#endif
