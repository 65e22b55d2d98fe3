/*
 * row.h
 *	  A decoded tuple, and what it says about each column.
 */
#ifndef PGSLUICE_ROW_H
#define PGSLUICE_ROW_H

#include "access/htup_details.h"

#include "compat.h"
#include "table.h"

typedef struct Row
{
	bool is_old;
	const struct Row *old; /* of a new row: the one that it replaces, if that was logged */
	Datum values[MaxHeapAttributeNumber];
	bool nulls[MaxHeapAttributeNumber];
} Row;

typedef enum Presence
{
	PRESENT,
	SQL_NULL,
	UNCHANGED, /* out of line, and left alone by an update */
	UNLOGGED
} Presence;

/* Never yields an on-disk TOAST pointer: vacuum may have removed what it points to. */
static inline Presence
row_logged_value(const Row *row, const Column *column, Datum *datum)
{
	if (row->nulls[column->attribute])
		return column->is_virtual || (row->is_old && !column->in_old_rows) ? UNLOGGED : SQL_NULL;
	*datum = row->values[column->attribute];
	if (column->type.is_varlena && unlikely(VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(*datum))))
		return row->is_old ? UNLOGGED : UNCHANGED;
	return PRESENT;
}

/* The same, but takes an unchanged value from the old row where that has it. */
static inline Presence
row_value(const Row *row, const Column *column, Datum *datum)
{
	Presence presence = row_logged_value(row, column, datum);

	if (unlikely(presence == UNCHANGED) && row->old != NULL &&
		row_logged_value(row->old, column, datum) == PRESENT)
		return PRESENT;
	return presence;
}

#endif
