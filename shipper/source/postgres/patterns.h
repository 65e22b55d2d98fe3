// The patterns of [tables] as SQL, so that the server matches them as the plugin does.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "source/postgres/connection.h"

namespace pgsluice {

// Which tables and columns are sent, and how: the configuration, plus a DBA's stored options.
struct TableFilter {
  Names include;
  Names exclude;
  Names exclude_columns;
  Names hash_columns;
  bool root_names = true;
  bool hints = false;
};

// Only the plugin has stored options.
Options stored_options_of(Connection& connection, const std::string& slot);
TableFilter filter_of(Connection& connection, const Config& config, bool stored_options);
bool needs_hints(const Config& config);

// A condition that holds if the SQL expression `name` matches any of the patterns.
std::string sql_matches(const Connection& connection, std::string_view name, const Names& patterns);
std::string sql_matches(const std::function<std::string(std::string_view)>& literal,
                        std::string_view name, const Names& patterns);

// Throws a configuration Error for a malformed pattern, or a column pattern that matches nothing.
void check_patterns(Connection& connection, const Config& config);
// All of those Errors.
std::vector<Error> pattern_problems(Connection& connection, const Config& config);

// A glob as a LIKE pattern.
std::string like_of(std::string_view glob);
// What follows "re:", anchored at both ends.
std::string anchored(std::string_view regex);
// A list option: items separated by commas, each optionally in double quotes.
Names split_list_option(std::string_view list);

}  // namespace pgsluice
