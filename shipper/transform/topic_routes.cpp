#include "transform/topic_routes.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace pgsluice {

TopicRoutes::TopicRoutes(const Names& routes) {
  constexpr std::string_view setting = "events.routes";
  for (const std::string_view route : routes) {
    const size_t arrow = route.rfind("->");
    if (arrow == std::string_view::npos) {
      throw Error(ErrorKind::configuration,
                  fmt::format(R"({} has "{}", which lacks an arrow)", setting, route),
                  R"(Write REGEX -> REPLACEMENT, such as 'shop\.public\.(.*) -> cdc.$1'.)");
    }
    const Regex from(setting, std::string(trim(route.substr(0, arrow))));
    routes_.emplace_back(from, from.parse_replacement(setting, trim(route.substr(arrow + 2))));
  }
}

std::string TopicRoutes::apply(std::string topic) const {
  for (const auto& [from, to] : routes_) from.replace(topic, to);
  return topic;
}

}  // namespace pgsluice
