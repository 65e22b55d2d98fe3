// Finds a malformed rule before anything connects.
#pragma once

#include "transform/column_rules.h"
#include "transform/selection.h"
#include "transform/topic_routes.h"

namespace pgsluice {

// Throws a configuration Error.
inline void check_rules(const Config& config) {
  const ColumnRules columns(config, {});
  const Selection selection(config);
  const TopicRoutes routes(config.events.routes);
}

}  // namespace pgsluice
