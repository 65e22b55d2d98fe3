// The settings as plain data. Names, defaults and help are in settings.cpp.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "base/clock.h"
#include "base/log.h"

namespace pgsluice {

using Names = std::vector<std::string>;
using Options = std::map<std::string, std::string>;

// An empty value leaves the choice to the URL, libpq's variables or the service file.
struct DbConfig {
  std::string url;
  Names host;
  Names port;
  std::string user;
  std::string password;
  std::string dbname;
  std::string sslmode;
  std::string target_session_attrs;
  Milliseconds timeout{};
};

enum class Plugin { automatic, pgsluice, pgoutput };

struct SlotConfig {
  std::string name;
  Plugin plugin{};
  std::string publication;
  Options options;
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

enum class Partitioner { murmur2, pg_hash_bytes, pg_partition };

struct KafkaConfig {
  Names brokers;
  std::string topic_prefix;
  Partitioner partitioner{};
  int64_t max_created_topics = 0;
  int64_t window_mb = 0;
  Options options;
};

struct RedisConfig {
  bool enabled = false;
  std::string host;
  int64_t port = 0;
  std::string user;
  std::string password;
  int64_t db = 0;
};

// A value under [script.extra]. A list's members have empty names.
struct Extra {
  using Members = std::vector<Extra>;

  std::string name;
  std::variant<Members, bool, int64_t, double, std::string> value;
};

enum class Unlogged { error, nil };

struct ScriptConfig {
  std::string name;
  std::string body;
  Unlogged unlogged{};
  Milliseconds time_limit{};
  int64_t memory_limit_mb = 0;
  bool allow_files = false;
  bool allow_processes = false;
  bool allow_ffi = false;
  Extra::Members extra;

  bool enabled() const { return !name.empty() || !body.empty(); }
};

enum class Envelope { debezium, flat };
enum class Values { readable };
enum class Encoding { json };

struct OutputConfig {
  Envelope envelope{};
  Values values{};
  Encoding encoding{};
  bool whole_rows = false;
  std::string schema_topic;
};

enum class DeadLetterContent { none, key, row };

struct DeadLetterConfig {
  std::string topic;
  DeadLetterContent content{};
};

struct Config {
  bool syncstatus = false;
  Milliseconds shutdown_timeout{};
  DbConfig db;
  SlotConfig slot;
  TablesConfig tables;
  SnapshotConfig snapshot;
  KafkaConfig kafka;
  RedisConfig redis;
  ScriptConfig script;
  OutputConfig output;
  DeadLetterConfig dead_letter;
  log::Level log_level{};
};

}  // namespace pgsluice
