// A Debezium connector's settings as ours. docs/from-debezium.md describes the mapping.
#pragma once

#include <string>
#include <vector>

#include "migrate/translation.h"

namespace pgsluice {

struct Imported {
  std::string toml;  // It loads.
  std::vector<Translation::Remark> remarks;
  std::string slot_to_copy;  // Empty if the slot can be kept.
};

// `worker` may be empty. Throws a configuration Error for another kind of connector.
Imported import_debezium(Options connector, const Options& worker);

// Its parts, in this order.
void import_capture(Translation& translation);
void import_transforms(Translation& translation);
void import_converters(Translation& translation);

}  // namespace pgsluice
