// A question to the database's catalog, for stages that have no connection of their own.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace pgsluice {

using TextRow = std::vector<std::string>;  // NULL is empty.

// Runs SQL with arguments $1 and up, under search_path = pg_catalog. It shows today's catalog, not
// that of the change. Empty where there is no server.
using Query = std::function<std::vector<TextRow>(const std::string& sql, const TextRow& arguments)>;

}  // namespace pgsluice
