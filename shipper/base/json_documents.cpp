#include "base/json_documents.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/error.h"

namespace pgsluice {

void for_each_json(std::string_view text, std::string_view name,
                   const std::function<void(const Json&, const std::string& place)>& visit) {
  std::istringstream stream{std::string(text)};
  std::ptrdiff_t line = 1;
  const auto* counted = text.begin();
  const auto place = [&](std::streamoff back) {
    const auto* here =
        text.begin() + (stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in) - back);
    if (here > counted) line += std::count(std::exchange(counted, here), here, '\n');
    return fmt::format("{}:{}", name, line);
  };
  while (!(stream >> std::ws).eof()) {
    const std::string start = place(0);
    Json document;
    try {
      stream >> document;
    } catch (const Json::exception&) {
      throw Error(ErrorKind::configuration, place(1) + ": this is not JSON",
                  "JSON is UTF-8 with straight double quotes, and has no comments and no comma "
                  "before a closing bracket. A backslash in text is written twice.");
    }
    visit(document, start);
  }
}

}  // namespace pgsluice
