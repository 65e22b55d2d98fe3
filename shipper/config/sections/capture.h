// What is read from the database: the slot, the tables and their existing rows.
#pragma once

#include "config/values.h"

namespace pgsluice {

enum class Plugin { automatic, pgsluice, pgoutput };

struct SlotConfig {
  std::string name;
  Plugin plugin{};
  std::string publication;
  Options options;
  bool temporary = false;  // It ends with its connection. Not a setting: tap uses it.
};

struct TablesConfig {
  Names include;
  Names exclude;
  Names exclude_columns;
};

enum class SnapshotMode { initial, never };

struct SnapshotConfig {
  SnapshotMode mode{};
  int64_t max_rows_per_second = 0;
  int64_t max_chunk_rows = 0;
  Milliseconds scan_interval{};
};

}  // namespace pgsluice
