// Kafka's rules for topic names, and the names that pgsluice chooses.
#pragma once

#include <string>
#include <string_view>

#include "model/table.h"

namespace pgsluice {

inline constexpr std::string_view topic_name_rule =
    "A topic's name has 1 to 249 ASCII letters, digits, dots, dashes and underscores.";

bool is_topic_name(std::string_view name);

// prefix.schema.table, made legal in the way that Debezium does. Two tables can get the same one.
std::string default_topic(std::string_view prefix, const TableName& table);

inline constexpr std::string_view checkpoint_topic_start = "__pgsluice.";

// It does not start with the prefix, so that a subscription to prefix.* leaves it out.
std::string checkpoint_topic(std::string_view prefix, std::string_view slot);

}  // namespace pgsluice
