// Debezium's lists of schemas, tables and columns, its masks and its key columns.
#include <fmt/format.h>

#include "base/text.h"
#include "migrate/debezium_import.h"
#include "transform/patterns.h"

namespace pgsluice {
namespace {

// Debezium's expressions match whole names, in any case.
std::string pattern_of(std::string_view expression) { return fmt::format("re:(?i){}", expression); }

// As a part of a longer expression, where its anchors would be wrong.
std::string group_of(std::string_view expression) {
  if (expression.starts_with('^')) expression.remove_prefix(1);
  if (expression.ends_with('$') && !expression.ends_with("\\$")) expression.remove_suffix(1);
  return !expression.contains('|') ? std::string(expression) : fmt::format("(?:{})", expression);
}

std::string any_of(Names expressions) {
  for (std::string& expression : expressions) expression = group_of(expression);
  return fmt::format("(?:{})", fmt::join(expressions, "|"));
}

// PostgreSQL matches the patterns of [tables], and refuses these or reads them otherwise.
Names take_for_server(Translation& translation, std::string_view names) {
  static const Regex only_java(
      "", R"(.*(\\[bBpPQzhHRv]|[*+?}]\+|\(\?[^:=!<]|\(\?<[a-zA-Z]|&&).*|[*+?].*)");
  Names expressions = translation.take_list(names);
  for (std::string& expression : expressions) {
    if (expression.starts_with("(?i)")) expression.erase(0, 4);
    if (only_java.matches(expression))
      translation.differs(
          "PostgreSQL does not read one of its expressions as Java does; rewrite it under "
          "[tables]");
  }
  return expressions;
}

// The server keeps only 32 compiled expressions, so a long list is joined into a few.
void add_patterns(Translation& translation, const std::string& setting, Names expressions) {
  constexpr size_t most_alone = 8;
  constexpr size_t most_joined = 100;
  const bool joined = expressions.size() > most_alone;
  while (!expressions.empty()) {
    const auto end = expressions.begin() +
                     static_cast<ptrdiff_t>(joined ? std::min(expressions.size(), most_joined) : 1);
    translation.add(setting,
                    pattern_of(joined ? any_of({expressions.begin(), end}) : expressions.front()));
    expressions.erase(expressions.begin(), end);
  }
}

void import_tables(Translation& translation) {
  const Names schemas = take_for_server(translation, "schema.include.list schema.whitelist");
  const Names tables = take_for_server(translation, "table.include.list table.whitelist");
  add_patterns(translation, "tables.include", tables);
  if (tables.empty())
    translation.add("tables.include",
                    schemas.empty() ? "*.*" : pattern_of(any_of(schemas) + R"(\..*)"));
  if (!tables.empty() && !schemas.empty())
    translation.add("tables.exclude", pattern_of(fmt::format(R"((?!{}\.).*)", any_of(schemas))));
  for (const std::string& schema :
       take_for_server(translation, "schema.exclude.list schema.blacklist"))
    translation.add("tables.exclude", pattern_of(group_of(schema) + R"(\..*)"));
  add_patterns(translation, "tables.exclude",
               take_for_server(translation, "table.exclude.list table.blacklist"));
}

void import_columns(Translation& translation) {
  add_patterns(translation, "tables.exclude_columns",
               take_for_server(translation, "column.exclude.list column.blacklist"));
  const Names kept = take_for_server(translation, "column.include.list column.whitelist");
  if (!kept.empty())
    translation.add("tables.exclude_columns", pattern_of(fmt::format("(?!{}$).*", any_of(kept))));
}

void import_masks(Translation& translation) {
  struct Rule {
    std::string name;  // An expression.
    std::string setting;
    std::string value;
    bool same = true;
  };
  const std::vector<Rule> rules{
      {R"(column\.mask\.with\.(\d+)\.chars)", "columns.mask", "$1"},
      {R"(column\.truncate\.to\.(\d+)\.chars)", "columns.truncate", "$1"},
      {R"(column\.mask\.hash\.v2\.([^.]+)\.with\.salt\.(.+))", "columns.hash", "$1:$2"},
      // It hashes Java's serialized form of the string. The column stays hidden all the same.
      {R"(column\.mask\.hash\.([^.]+)\.with\.salt\.(.+))", "columns.hash", "$1:$2", false}};
  for (const Rule& rule : rules) {
    const Regex names("", rule.name);
    for (const std::string& name : translation.untaken("column.")) {
      if (!names.matches(name)) continue;
      std::string value = name;
      names.replace(value, names.parse_replacement("", rule.value));
      for (const std::string& column : translation.take_list(name))
        translation.put(rule.setting, pattern_of(column), value);
      if (!rule.same)
        translation.differs("the column gets the hash of version 2, which has other values");
    }
  }
}

// As "table:column,column;table:column".
void import_keys(Translation& translation) {
  const std::string text = translation.take("message.key.columns").value_or("");
  for (std::string_view rest = text; !trim(rest).empty();) {
    std::string_view columns = take_until(rest, ';');
    const std::string table = group_of(trim(take_until(columns, ':')));
    if (columns.empty() || columns.contains(':')) {
      translation.differs("expected table:column,column;table:column");
      continue;
    }
    while (!columns.empty()) {
      translation.add("columns.key",
                      pattern_of(table + R"(\.)" + group_of(trim(take_until(columns, ',')))));
    }
  }
}

}  // namespace

void import_capture(Translation& translation) {
  import_tables(translation);
  import_columns(translation);
  import_masks(translation);
  import_keys(translation);
}

}  // namespace pgsluice
