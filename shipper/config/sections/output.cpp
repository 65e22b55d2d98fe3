#include "config/settings.h"

namespace pgsluice {

std::vector<Setting> output_settings(Config& config) {
  using namespace target;
  OutputConfig& output = config.output;
  return {
      {"output.envelope", one_of(output.envelope, {"debezium", "flat"}), "debezium",
       "The shape of a record's value."},
      {"output.values", one_of(output.values, {"readable"}), "readable",
       "How column values are written."},
      {"output.encoding", one_of(output.encoding, {"json"}), "json", "The format of records."},
      {"output.tombstones", &output.tombstones, "true",
       "Follow each delete with a record that has its key and no value."},
      {"output.whole_rows", &output.whole_rows, "false",
       "Read unchanged TOAST values from the table. They may be newer than the change."},
      {"output.schema_topic", &output.schema_topic, "",
       "A topic that gets each table's description before its first row in a new shape."},
  };
}

}  // namespace pgsluice
