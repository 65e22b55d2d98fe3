// The bytes of records.
#pragma once

#include "config/values.h"

namespace pgsluice {

enum class Envelope { debezium, flat };
enum class Values { readable, debezium };
enum class Encoding { json };

struct OutputConfig {
  Envelope envelope{};
  Values values{};
  Encoding encoding{};
  bool tombstones = true;
  bool whole_rows = false;
  std::string schema_topic;
};

struct RegistryConfig {
  std::string url;
};

}  // namespace pgsluice
