// What becomes of changes without a script, and the records that are not rows.
#pragma once

#include "config/values.h"

namespace pgsluice {

struct ColumnsConfig {
  Names key;
  // Each from a pattern to its rule.
  Options mask;
  Options truncate;
  Options hash;
};

enum class Truncates { automatic, send, skip };

struct EventsConfig {
  Names routes;
  Names skip;
  Truncates truncates{};
  bool transactions = false;
  std::string transaction_topic;
  Names include_messages;
  Names exclude_messages;
};

struct HeartbeatConfig {
  Milliseconds interval{};
  std::string topic;
  std::string query;
};

enum class OutboxFormat { raw, encoded };

struct OutboxConfig {
  Names tables;
  Names messages;
  std::string topic;
  std::string route_by;
  std::string key;
  std::string payload;
  Options headers;
  OutboxFormat key_format{};
  OutboxFormat payload_format{};
};

enum class DeadLetterContent { none, key, row };

struct DeadLetterConfig {
  std::string topic;
  DeadLetterContent content{};
};

}  // namespace pgsluice
