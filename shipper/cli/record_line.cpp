#include "cli/record_line.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json_text.h"
#include "base/log.h"
#include "model/headers.h"

namespace pgsluice {
namespace {

std::string shown(std::optional<std::string_view> bytes) {
  if (!bytes) return "null";
  if (!is_utf8(*bytes)) {
    Buffer base64;
    append_base64(base64, *bytes);
    return fmt::format(R"({{"base64":"{}"}})", base64.view());
  }
  if (!is_json(*bytes)) return json_string(*bytes);
  // In JSON a line break can only be white space.
  std::string json(*bytes);
  std::replace_if(json.begin(), json.end(), [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return json;
}

}  // namespace

std::string record_line(const std::string& topic, const Record& record) {
  std::vector<std::string> headers;
  for_each_header(record.headers,
                  [&](std::string_view name, std::optional<std::string_view> value) {
                    headers.push_back(json_string(name) + ':' + shown(value));
                  });
  return fmt::format(
      R"({{"topic":{},"partition":{},"key":{},"value":{}{}}})"
      "\n",
      json_string(topic), record.partition, shown(record.key), shown(record.value),
      headers.empty() ? "" : fmt::format(R"(,"headers":{{{}}})", fmt::join(headers, ",")));
}

void show_avro_as_json(OutputConfig& output) {
  if (output.uses(Encoding::avro)) log::info("Avro is shown as JSON, and no schema is registered");
  for (Encoding* encoding : {&output.encoding, &output.key_encoding}) {
    if (*encoding == Encoding::avro) *encoding = Encoding::json;
  }
}

}  // namespace pgsluice
