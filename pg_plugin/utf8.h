/*
 * utf8.h
 *	  Converts the server's text to UTF-8 without ever raising an error for its content.
 */
#ifndef PGSLUICE_UTF8_H
#define PGSLUICE_UTF8_H

/* A view of bytes that someone else owns. */
typedef struct Bytes
{
	const char *data;
	size_t size;
} Bytes;

/* Call in a transaction before the others, which then need none. */
extern void utf8_prepare(void);

/* Points text at its UTF-8 form.  Returns false, and leaves it alone, if it has none. */
extern bool utf8_convert(Bytes *text);

/* A copy of a name in UTF-8; if it has no such form, bytes above 127 are written as \xNN. */
extern char *utf8_name(const char *name);

#endif
