// What a script decided about one row.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/change.h"

namespace pgsluice {

struct Destination {
  static constexpr int32_t any_partition = -1;

  std::string_view topic;
  int32_t partition = any_partition;
};

// A field to add, overwrite or remove.
struct Edit {
  enum class Action : uint8_t { set, set_null, remove };

  std::string_view name;
  std::optional<size_t> column;  // Empty for a field that the table lacks.
  Action action = Action::set;
  Type type = Type::text;  // Numbers and booleans travel as json.
  std::string bytes;
};

using Edits = std::span<const Edit>;

// A script's own key or value for a record.
struct Override {
  bool given = false;
  std::optional<std::string_view> bytes;  // Empty for null.
};

// Both lists are sorted by name. No destination means that the row is skipped.
struct Verdict {
  std::span<const Destination> destinations;
  Edits edits;
  Override key{};
  Override value{};
  std::string_view headers{};  // Packed as in model/headers.h.
};

}  // namespace pgsluice
