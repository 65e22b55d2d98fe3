#include "base/error.h"
#include "config/settings.h"

namespace pgsluice {
namespace {

constexpr std::string_view default_placeholder = "__debezium_unavailable_value";

// Readable values have no schema: a value may be left out, and json has any shape.
bool needs_debezium_values(const OutputConfig& output) {
  return output.uses(Encoding::json_with_schema) || output.uses(Encoding::avro) ||
         output.envelope == Envelope::unwrapped;
}

// For a setting that others follow, whichever of them is read first.
target::Choice leading(OutputConfig& output, target::Choice choice) {
  choice.set = [&output, set = std::move(choice.set)](size_t index) {
    set(index);
    output.key_encoding = output.chosen_key_encoding.value_or(output.encoding);
    output.values = output.chosen_values.value_or(needs_debezium_values(output) ? Values::debezium
                                                                                : Values::readable);
  };
  return choice;
}

// The first name empties the field, and the rest are in the order of the enumeration.
template <class Enum>
target::Choice auto_or(std::optional<Enum>& field, std::vector<std::string_view> names) {
  return {[&field](size_t index) {
            field = index == 0 ? std::nullopt : std::optional(static_cast<Enum>(index - 1));
          },
          std::move(names)};
}

void refuse_if(bool holds, const char* problem, std::string_view hint) {
  if (holds) throw Error(ErrorKind::configuration, problem, hint);
}

}  // namespace

std::vector<Setting> output_settings(Config& config) {
  using namespace target;
  OutputConfig& output = config.output;
  UnwrapConfig& unwrap = output.unwrap;
  RegistryConfig& registry = config.registry;
  return {
      {"output.envelope",
       leading(output, one_of(output.envelope, {"debezium", "flat", "unwrapped"})), "debezium",
       "The shape of a record's value."},
      {"output.values",
       leading(output, auto_or(output.chosen_values, {"auto", "readable", "debezium"})), "auto",
       "How column values are written. auto is readable, unless a schema or the unwrapped "
       "envelope needs debezium."},
      {"output.encoding",
       leading(output, one_of(output.encoding, {"json", "json-with-schema", "avro"})), "json",
       "The format of records."},
      {"output.key_encoding",
       leading(output,
               auto_or(output.chosen_key_encoding, {"auto", "json", "json-with-schema", "avro"})),
       "auto", "The format of keys. auto is output.encoding."},
      {"output.tombstones", &output.tombstones, "true",
       "Follow each delete with a record that has its key and no value."},
      {"output.whole_rows", &output.whole_rows, "false",
       "Read unchanged TOAST values from the table. They may be newer than the change."},
      {"output.schema_topic", &output.schema_topic, "",
       "A topic that gets each table's description before its first row in a new shape."},

      {"output.decimals", one_of(output.decimals, {"precise", "double", "string"}), "precise",
       "Debezium's decimal.handling.mode."},
      {"output.times",
       one_of(output.times, {"adaptive", "adaptive_time_microseconds", "connect", "isostring",
                             "microseconds", "nanoseconds"}),
       "adaptive", "Debezium's time.precision.mode."},
      {"output.binary", one_of(output.binary, {"bytes", "base64", "base64-url-safe", "hex"}),
       "bytes", "Debezium's binary.handling.mode."},
      {"output.intervals", one_of(output.intervals, {"numeric", "string"}), "numeric",
       "Debezium's interval.handling.mode."},
      {"output.hstore", one_of(output.hstore, {"json", "map"}), "json",
       "Debezium's hstore.handling.mode."},
      {"output.placeholder", &output.placeholder, default_placeholder,
       "What stands for an unchanged TOAST value among Debezium's values. After hex:, its bytes."},
      {"output.schema_names", one_of(output.schema_names, {"none", "avro"}), "none",
       "Debezium's schema.name.adjustment.mode. Avro always adjusts them."},
      {"output.field_names", one_of(output.field_names, {"none", "avro"}), "none",
       "Debezium's field.name.adjustment.mode. Avro always adjusts them."},

      {"unwrap.deletes",
       one_of(unwrap.deletes,
              {"tombstone", "drop", "rewrite", "rewrite-with-tombstone", "delete-to-tombstone"}),
       "tombstone", "What a delete becomes in the unwrapped envelope."},
      {"unwrap.add_fields", List{&unwrap.add_fields}, "",
       "Fields of the envelope to add to the row, such as op, source.ts_ms or table:origin."},
      {"unwrap.add_headers", List{&unwrap.add_headers}, "", "The same, as headers."},
      {"unwrap.field_prefix", &unwrap.field_prefix, "__",
       "What the added fields' names start with."},
      {"unwrap.header_prefix", &unwrap.header_prefix, "__", "The same, for headers."},

      {"registry.url", &registry.url, "", "The schema registry for Avro, over http or https."},
      {"registry.user", &registry.user, "", "A user for basic authentication."},
      {"registry.password", &registry.password, "", "Its password."},
      {"registry.ca_file", Path{&registry.ca_file}, "",
       "Certificates to trust in place of the system's."},
      {"registry.cert_file", Path{&registry.cert_file}, "", "A client certificate, in PEM."},
      {"registry.key_file", Path{&registry.key_file}, "", "Its private key, in PEM."},
  };
}

void validate_output(const OutputConfig& output, const RegistryConfig& registry) {
  const bool readable = output.values == Values::readable;
  refuse_if(readable && needs_debezium_values(output),
            R"(output.values is "readable", which has no schema and cannot be unwrapped)",
            R"(Set values = "debezium", or use encoding = "json" with another envelope.)");
  const bool has_modes = output.decimals != Decimals{} || output.times != Times{} ||
                         output.binary != Binary{} || output.intervals != Intervals{} ||
                         output.hstore != Hstore{} || output.placeholder != default_placeholder ||
                         output.schema_names != Naming{} || output.field_names != Naming{};
  refuse_if(readable && has_modes,
            "[output] sets one of Debezium's modes, which readable values do not have",
            R"(Set values = "debezium" under [output], or remove the mode.)");
  const UnwrapConfig& unwrap = output.unwrap;
  refuse_if(output.envelope != Envelope::unwrapped &&
                (unwrap.deletes != Deletes{} || !unwrap.add_fields.empty() ||
                 !unwrap.add_headers.empty()),
            "[unwrap] is set, but the envelope is not unwrapped",
            R"(Set envelope = "unwrapped" under [output], or remove [unwrap].)");
  refuse_if(output.uses(Encoding::avro) && registry.url.empty(), "Avro needs registry.url",
            R"(Set it under [registry], such as url = "http://127.0.0.1:8081".)");
  refuse_if(registry.cert_file.empty() != registry.key_file.empty(),
            "only one of registry.cert_file and registry.key_file is set", "Set both, or neither.");
}

}  // namespace pgsluice
