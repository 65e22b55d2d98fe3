#include "config/settings.h"

namespace pgsluice {

std::vector<Setting> capture_settings(Config& config) {
  using namespace target;
  SnapshotConfig& snapshot = config.snapshot;
  return {
      {"slot.name", &config.slot.name, "pgsluice", "The replication slot, made on the first run."},
      {"slot.plugin", one_of(config.slot.plugin, {"auto", "pgsluice", "pgoutput"}), "auto",
       "The output plugin. auto takes an existing slot's, else pgsluice if the server allows it."},
      {"slot.publication", &config.slot.publication, "",
       "The publication that pgoutput reads; the slot's name unless set."},
      {"slot.options", Map{&config.slot.options, '-'}, "", "Options for the plugin."},

      {"tables.include", List{&config.tables.include, true}, "",
       "Required. Patterns of schema.table to stream."},
      {"tables.exclude", List{&config.tables.exclude, true}, "",
       "Patterns of schema.table to leave out. They win over include."},
      {"tables.exclude_columns", List{&config.tables.exclude_columns, true}, "",
       "Patterns of schema.table.column to leave out. One that matches nothing is an error."},

      {"snapshot.mode", one_of(snapshot.mode, {"initial", "never"}), "initial",
       "Whether the rows that tables already have are copied."},
      {"snapshot.max_rows_per_second", between(snapshot.max_rows_per_second, 0, 1'000'000'000), "0",
       "A limit on copying; 0 is none."},
      {"snapshot.max_chunk_rows", between(snapshot.max_chunk_rows, 1, 1'000'000), "100000",
       "The most rows in one chunk. Size and time usually end it sooner."},
      {"snapshot.scan_interval_ms", between(snapshot.scan_interval, 100, day_ms), "10000",
       "How often to look for tables that newly match."},
  };
}

}  // namespace pgsluice
