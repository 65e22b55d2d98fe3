// Kafka Connect's schemas, which Debezium's records have in every encoding.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace pgsluice {

using Datum = std::variant<std::monostate, bool, int64_t, double, std::string>;

struct Schema {
  enum class Kind : uint8_t {
    boolean,
    int16,
    int32,
    int64,
    float32,
    float64,
    string,
    bytes,
    array,
    map,
    structure,
    entry,  // In no schema: it surrounds each pair of a map whose keys are not strings.
  };

  Kind kind = Kind::string;
  std::string name{};
  int version = 0;  // Zero is none.
  std::string doc{};
  std::vector<std::pair<std::string, std::string>> parameters{};
  std::vector<Schema> parts{};  // A structure's fields, an array's element, a map's key and value.
  bool optional = false;
  Datum default_value{};
  // Of a structure's field: its name, and that name as it starts a member of a JSON object.
  std::string field{};
  std::string label{};

  bool has_default() const { return default_value.index() != 0; }
  bool has_string_keys() const { return kind == Kind::map && parts[0].kind == Kind::string; }
  // Empty if there is none.
  std::string_view parameter(std::string_view key) const;
};

// The logical types that the encodings know.
inline constexpr std::string_view connect_decimal = "org.apache.kafka.connect.data.Decimal";
inline constexpr std::string_view connect_date = "org.apache.kafka.connect.data.Date";
inline constexpr std::string_view connect_time = "org.apache.kafka.connect.data.Time";
inline constexpr std::string_view connect_timestamp = "org.apache.kafka.connect.data.Timestamp";
inline constexpr const char* precision_parameter = "connect.decimal.precision";

// With version 1, as nearly all of Debezium's have.
Schema named(Schema::Kind kind, std::string_view name, std::vector<Schema> parts = {});
Schema nullable(Schema schema);
Schema field(std::string_view name, Schema schema);
Schema field(std::string_view name, Schema::Kind kind);
Schema array_of(Schema element);
Schema map_of(Schema key, Schema value);

// With an underscore for what Avro forbids in a name, and one before a leading digit.
std::string avro_name(std::string_view name, bool keep_dots);

}  // namespace pgsluice
