// Renames topics by events.routes.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "transform/patterns.h"

namespace pgsluice {

class TopicRoutes {
 public:
  explicit TopicRoutes(const Names& routes);

  std::string apply(std::string topic) const;

 private:
  std::vector<std::pair<Regex, std::string>> routes_;
};

}  // namespace pgsluice
