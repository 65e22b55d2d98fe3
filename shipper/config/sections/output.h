// The bytes of records.
#pragma once

#include <optional>

#include "config/values.h"

namespace pgsluice {

enum class Envelope { debezium, flat, unwrapped };
enum class Values { readable, debezium };
enum class Encoding { json, json_with_schema, avro };

// Debezium's handling modes.
enum class Decimals { precise, real, string };
enum class Times {
  adaptive,
  adaptive_time_microseconds,
  connect,
  isostring,
  microseconds,
  nanoseconds
};
enum class Binary { bytes, base64, base64_url_safe, hex };
enum class Intervals { numeric, string };
enum class Hstore { json, map };
enum class Naming { none, avro };
enum class Deletes { tombstone, drop, rewrite, rewrite_with_tombstone, delete_to_tombstone };

struct UnwrapConfig {
  Deletes deletes{};
  Names add_fields;
  Names add_headers;
  std::string field_prefix;
  std::string header_prefix;
};

struct OutputConfig {
  Envelope envelope{};
  Values values{};
  Encoding encoding{};
  Encoding key_encoding{};
  // As the user wrote them. Where they are empty, the two above follow the other settings.
  std::optional<Values> chosen_values;
  std::optional<Encoding> chosen_key_encoding;
  bool tombstones = true;
  bool whole_rows = false;
  std::string schema_topic;

  Decimals decimals{};
  Times times{};
  Binary binary{};
  Intervals intervals{};
  Hstore hstore{};
  std::string placeholder;
  Naming schema_names{};
  Naming field_names{};
  UnwrapConfig unwrap;

  bool uses(Encoding wanted) const { return encoding == wanted || key_encoding == wanted; }
};

struct RegistryConfig {
  std::string url;
  std::string user;
  std::string password;
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
};

// Throws a configuration Error if the settings contradict one another.
void validate_output(const OutputConfig& output, const RegistryConfig& registry);

}  // namespace pgsluice
