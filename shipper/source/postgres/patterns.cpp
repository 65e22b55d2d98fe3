#include "source/postgres/patterns.h"

#include <fmt/format.h>

#include <cctype>

#include "base/log.h"
#include "base/text.h"

namespace pgsluice {
namespace {

bool matches_anything(Connection& connection, std::string_view setting, const std::string& pattern,
                      bool columns) {
  // The first test compiles the pattern even if there is no table to try it on.
  const std::string sql = fmt::format(
      R"(SELECT {}, EXISTS (
           SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace {}
           WHERE c.relkind IN ('r', 'p', 'm') AND n.nspname NOT IN ('pg_catalog', 'information_schema')
             AND {}))",
      sql_matches(connection, "''", {pattern}),
      columns ? "JOIN pg_attribute a ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped" : "",
      sql_matches(connection,
                  columns ? "concat_ws('.', nspname, relname, attname)"
                          : "concat_ws('.', nspname, relname)",
                  {pattern}));
  try {
    return connection.query(sql).at(0).at(1) == "t";
  } catch (const ServerError& error) {
    if (!error.sqlstate().starts_with("22")) throw;
    throw Error(
        ErrorKind::configuration,
        fmt::format(R"({} has the malformed pattern "{}": {})", setting, pattern, error.what()),
        R"(After "re:" comes a regular expression as PostgreSQL reads it.)");
  }
}

}  // namespace

void expect_table(Connection& connection, std::string_view setting, const std::string& pattern) {
  if (matches_anything(connection, setting, pattern, false)) return;
  log::write(log::Level::warning,
             Error(ErrorKind::configuration,
                   fmt::format(R"({} has "{}", which matches no table yet)", setting, pattern),
                   "Patterns are matched against schema.table, without quotes and with case."));
}

// With a misspelt one, the values that it was to hide would be sent.
void require_column(Connection& connection, std::string_view setting, const std::string& pattern) {
  if (matches_anything(connection, setting, pattern, true)) return;
  throw Error(ErrorKind::configuration,
              fmt::format(R"({} has "{}", which matches no column)", setting, pattern),
              "Write schema.table.column, without quotes and in its own case. If the column was "
              "renamed, use its new name.");
}

Options stored_options_of(Connection& connection, const std::string& slot) {
  Options options;
  if (connection.query("SELECT FROM pg_extension WHERE extname = 'pgsluice'").empty())
    return options;
  for (const auto& row : connection.query(
           "SELECT name, value FROM pgsluice.stored_options WHERE slot_name = $1", {slot})) {
    options.emplace(row.at(0), row.at(1));
  }
  return options;
}

std::string like_of(std::string_view glob) {
  std::string like;
  for (size_t i = 0; i < glob.size(); ++i) {
    if (glob[i] == '*' || glob[i] == '?') {
      like += glob[i] == '*' ? '%' : '_';
      continue;
    }
    if (glob[i] == '\\' && i + 1 < glob.size()) ++i;
    if (glob[i] == '%' || glob[i] == '_' || glob[i] == '\\') like += '\\';
    like += glob[i];
  }
  return like;
}

std::string anchored(std::string_view regex) {
  // Options such as (?i) must come first.
  const bool has_options = regex.starts_with("(?") && regex.size() > 2 &&
                           std::isalpha(static_cast<unsigned char>(regex[2])) != 0;
  const size_t body = has_options ? regex.find(')') + 1 : 0;
  return fmt::format("{}^(?:{})$", regex.substr(0, body), regex.substr(body));
}

Names split_list_option(std::string_view list) {
  Names items;
  for (list = trim(list); !list.empty(); list = trim(list)) {
    if (!list.starts_with('"')) {
      items.emplace_back(trim(take_until(list, ',')));
      continue;
    }
    std::string& item = items.emplace_back();
    for (bool first = true; list.starts_with('"'); first = false) {
      list.remove_prefix(1);
      item.append(first ? 0 : 1, '"').append(take_until(list, '"'));
    }
    take_until(list, ',');
  }
  return items;
}

std::string sql_matches(const Connection& connection, std::string_view name,
                        const Names& patterns) {
  return sql_matches([&](std::string_view text) { return connection.literal(text); }, name,
                     patterns);
}

std::string sql_matches(const std::function<std::string(std::string_view)>& literal,
                        std::string_view name, const Names& patterns) {
  std::vector<std::string> tests{"false"};
  for (const std::string_view pattern : patterns) {
    const bool regex = pattern.starts_with("re:");
    tests.push_back(fmt::format(R"(({})::text COLLATE "C" {} {})", name, regex ? "~" : "LIKE",
                                literal(regex ? anchored(pattern.substr(3)) : like_of(pattern))));
  }
  return fmt::format("({})", fmt::join(tests, " OR "));
}

bool needs_hints(const Config& config) {
  return config.script.enabled() || config.kafka.partitioner != Partitioner::murmur2;
}

TableFilter filter_of(Connection& connection, const Config& config, bool stored_options) {
  Options stored = stored_options ? stored_options_of(connection, config.slot.name) : Options();
  Options options = config.slot.options;
  options.insert(stored.begin(), stored.end());
  const auto with_stored = [&](Names patterns, const char* option) {
    for (std::string& pattern : split_list_option(stored[option]))
      patterns.push_back(std::move(pattern));
    return patterns;
  };
  return {config.tables.include,
          with_stored(config.tables.exclude, "exclude-tables"),
          with_stored(config.tables.exclude_columns, "exclude-columns"),
          split_list_option(options["hash-columns"]),
          !equal_ignoring_case(options["partition-names"], "leaf"),
          needs_hints(config)};
}

std::vector<Error> pattern_problems(Connection& connection, const Config& config) {
  std::vector<Error> problems;
  const auto check = [&](auto* test, std::string_view setting, const std::string& pattern) {
    try {
      test(connection, setting, pattern);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::configuration) throw;
      problems.push_back(error);
    }
  };
  const TablesConfig& tables = config.tables;
  const ColumnsConfig& columns = config.columns;
  for (const auto& pattern : tables.include) check(expect_table, "tables.include", pattern);
  for (const auto& pattern : tables.exclude) check(expect_table, "tables.exclude", pattern);
  for (const auto& pattern : config.outbox.tables) check(expect_table, "outbox.tables", pattern);
  for (const auto& pattern : tables.exclude_columns)
    check(require_column, "tables.exclude_columns", pattern);
  for (const auto& pattern : columns.key) check(require_column, "columns.key", pattern);
  for (const auto& rule : columns.mask) check(require_column, "columns.mask", rule.first);
  for (const auto& rule : columns.hash) check(require_column, "columns.hash", rule.first);
  for (const auto& rule : columns.truncate) check(require_column, "columns.truncate", rule.first);
  return problems;
}

void check_patterns(Connection& connection, const Config& config) {
  const std::vector<Error> problems = pattern_problems(connection, config);
  if (!problems.empty()) throw Error(problems.front());
}

}  // namespace pgsluice
