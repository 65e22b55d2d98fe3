// Reads unchanged out-of-line values from their table, by key.
#pragma once

#include <span>

#include "source/postgres/shape.h"
#include "source/tables.h"

namespace pgsluice {

// As Tables::refill.
Refills read_unchanged_values(Connection& connection, const TableFilter& filter,
                              std::span<const Change* const> changes);

}  // namespace pgsluice
