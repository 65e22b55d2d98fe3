#include "migrate/connector_file.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"
#include "base/json_documents.h"
#include "base/text.h"

namespace pgsluice {
namespace {

constexpr std::string_view blanks = " \t\f";

Error malformed(const std::string& place, std::string_view problem) {
  return {ErrorKind::configuration, fmt::format("{}: {}", place, problem),
          "The file must be a connector's JSON, as GET /connectors/NAME gives it, or lines of "
          "name=value, in UTF-8."};
}

Options from_json(std::string_view text, const std::string& path) {
  Options settings;
  for_each_json(text, path, [&](const Json& document, const std::string& place) {
    const Json& config = document.contains("config") ? document.at("config") : document;
    if (!config.is_object() || !settings.empty())
      throw malformed(place, "expected the settings of one connector");
    for (const auto& [name, value] : config.items()) {
      if (value.is_structured()) throw malformed(place, name + " is not text or a number");
      if (!value.is_null())
        settings[name] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  });
  return settings;
}

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

// Lines end in LF, CR or both.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  return without_indent(line);
}

bool is_continued(std::string_view line) {
  return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
}

// Takes text up to the first of `ends` that is not escaped. Java's escapes are JSON's, except that
// a backslash before any other character is dropped, so the JSON parser undoes them.
std::string take_escaped(std::string_view& text, std::string_view ends) {
  std::string json = "\"";
  for (; !text.empty() && ends.find(text.front()) == std::string_view::npos;
       text.remove_prefix(1)) {
    const bool escaped = text.front() == '\\' && text.size() > 1;
    if (escaped) text.remove_prefix(1);
    const char c = text.front();
    if (c == '"' || c == '\\' || (escaped && std::string_view("tnrfu").contains(c))) json += '\\';
    json += c >= 0 && c < ' ' ? fmt::format("\\u{:04x}", int{c}) : std::string(1, c);
  }
  return Json::parse(json + '"');
}

Options from_properties(std::string_view text, const std::string& path) {
  Options settings;
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string place = fmt::format("{}:{}", path, number);
    std::string whole(take_line(text));
    if (whole.empty() || whole.front() == '#' || whole.front() == '!') continue;
    for (; is_continued(whole); ++number) {
      whole.pop_back();
      whole += take_line(text);
    }
    try {
      std::string_view line = whole;
      const std::string name = take_escaped(line, "=: \t\f");
      line = without_indent(line);
      // It may be the rest of a password, which must not be listed as a setting's name.
      if (line.empty()) throw malformed(place, "this line has no value");
      if (line.front() == '=' || line.front() == ':') line = without_indent(line.substr(1));
      settings[name] = take_escaped(line, "");
    } catch (const Json::exception&) {
      throw malformed(place, "this line is not UTF-8, or has a malformed \\u escape");
    }
  }
  return settings;
}

}  // namespace

Options read_connect_file(const std::string& path) {
  const std::string bytes = read_text_file(path);
  const std::string_view text =
      std::string_view(bytes).substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0);
  const bool is_json = trim(text).starts_with('{') || trim(text).starts_with('[');
  return is_json ? from_json(text, path) : from_properties(text, path);
}

}  // namespace pgsluice
