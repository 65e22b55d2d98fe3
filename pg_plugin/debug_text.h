/*
 * debug_text.h
 *	  Writes a RowMessage as one line of text, for the option debug-mode.
 */
#ifndef PGSLUICE_DEBUG_TEXT_H
#define PGSLUICE_DEBUG_TEXT_H

#include "lib/stringinfo.h"

#include <protobuf-c/protobuf-c.h>

/* The text is ASCII, and so valid in any server encoding.  Long values are cut short. */
extern void append_debug_text(StringInfo out, const ProtobufCMessage *message);

#endif
