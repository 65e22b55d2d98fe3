#include "config/toml_file.h"

#include <fmt/core.h>

#include <string>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace pgsluice {
namespace {

namespace fs = std::filesystem;

std::string_view advice_for(const fs::path& file, std::string_view text, size_t line_number) {
  std::string_view line;
  for (size_t i = 0; i < line_number; ++i) line = trim(take_until(text, '\n'));
  const auto has = [&](std::string_view part) { return line.contains(part); };
  if (has("\r")) return "Its lines end in a bare carriage return. Save it with LF or CRLF.";
  if (line.starts_with("```")) return "Remove the lines of backticks, which belong to Markdown.";
  if (has("\u00a0")) return "That line has a no-break space. Replace it with a plain one.";
  if (file.extension() == ".yaml" || file.extension() == ".yml" || line.starts_with("---") ||
      line.starts_with('{') || (line.find(':') < line.find('=') && !line.starts_with('['))) {
    return R"(This looks like YAML or JSON, but must be TOML: [section], then key = "value".)";
  }
  return "The file must be TOML in UTF-8. Text needs straight quotes; use single ones around text "
         "with backslashes.";
}

// toml++ limits the nesting of values, but overflows the stack on a key with very many parts.
void refuse_deep_keys(const fs::path& file, std::string_view text) {
  constexpr size_t max_dots = 1000;
  size_t dots = 0;
  for (const char c : text) {
    if (c == '\n' || c == '=' || c == ',' || c == '|') dots = 0;
    if (c == '.' && ++dots > max_dots) {
      throw Error(ErrorKind::configuration,
                  fmt::format("{}: a key is nested more than {} deep", file.string(), max_dots),
                  "Check the path. A text with that many dots can be broken into lines.");
    }
  }
}

}  // namespace

toml::table read_toml_file(const fs::path& file) {
  const std::string text = read_text_file(file);
  refuse_deep_keys(file, text);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const toml::source_position where = error.source().begin;
    // The parser's description can quote the text, and a line with a password is easily mistyped.
    std::string_view description = error.description();
    description = description.substr(0, description.find(", saw "));
    throw Error(ErrorKind::configuration,
                fmt::format("{}:{}:{}: {}", file.string(), where.line, where.column, description),
                advice_for(file, text, where.line));
  }
}

}  // namespace pgsluice
