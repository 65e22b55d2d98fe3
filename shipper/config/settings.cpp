#include "config/settings.h"

#include <utility>

namespace pgsluice {
namespace {

using target::List;
using target::Map;
using target::Path;

template <class Number>
target::Integer between(Number& field, int64_t min, int64_t max) {
  return {[&field](int64_t number) { field = Number(number); }, min, max};
}

// The names are in the order of the enumeration.
template <class Enum>
target::Choice one_of(Enum& field, std::vector<std::string_view> names) {
  return {[&field](size_t index) { field = static_cast<Enum>(index); }, std::move(names)};
}

constexpr int64_t day_ms = 86'400'000;

}  // namespace

std::vector<Setting> settings_of(Config& config) {
  DbConfig& db = config.db;
  SnapshotConfig& snapshot = config.snapshot;
  KafkaConfig& kafka = config.kafka;
  RedisConfig& redis = config.redis;
  ScriptConfig& script = config.script;
  OutputConfig& output = config.output;
  return {
      {"syncstatus", &config.syncstatus, "false",
       "Confirm each commit to the server as soon as it is safe, not within 10 s."},
      {"shutdown_timeout_ms", between(config.shutdown_timeout, 0, day_ms), "10000",
       "How long SIGTERM waits for Kafka's receipts."},

      {"db.url", &db.url, "", "A libpq URL or connection string. The other keys override it."},
      {"db.host", List{&db.host}, "", "The server, or several to try in turn."},
      {"db.port", List{&db.port}, "", "One port, or one for each host."},
      {"db.user", &db.user, "", "A role with REPLICATION."},
      {"db.password", &db.password, "", "Its password."},
      {"db.dbname", &db.dbname, "", "The database to read."},
      {"db.sslmode", &db.sslmode, "", "As in libpq."},
      {"db.target_session_attrs", &db.target_session_attrs, "",
       "As in libpq, but primary unless set. Use standby or any to read from a standby."},
      {"db.timeout_ms", between(db.timeout, 2000, day_ms), "30000",
       "How long the server may stay silent before the shipper reconnects."},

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

      {"kafka.brokers", List{&kafka.brokers}, "127.0.0.1:9092", "Bootstrap servers."},
      {"kafka.topic_prefix", &kafka.topic_prefix, "",
       "Required. Topics are prefix.schema.table. With the slot, it names the checkpoint."},
      {"kafka.partitioner", one_of(kafka.partitioner, {"murmur2", "pg_hash_bytes", "pg_partition"}),
       "murmur2", "How a row's partition is chosen."},
      {"kafka.max_created_topics", between(kafka.max_created_topics, 0, 1'000'000), "2500",
       "How many missing topics one run may create."},
      {"kafka.window_mb", between(kafka.window_mb, 1, 1024), "16",
       "Memory for records that await their receipts."},
      {"kafka.options", Map{&kafka.options, '.'}, "",
       "librdkafka properties. Those that would break the guarantee are refused."},

      {"redis.host", &redis.host, "127.0.0.1", "The server that holds the checkpoint."},
      {"redis.port", between(redis.port, 1, 65535), "6379", "Its port."},
      {"redis.user", &redis.user, "", "An ACL user."},
      {"redis.password", &redis.password, "", "Its password."},
      {"redis.db", between(redis.db, 0, 1'000'000), "0", "The database number."},

      {"script.name", Path{&script.name}, "", "A Lua file that defines Process."},
      {"script.body", &script.body, "", "The script itself, in place of a file."},
      {"script.extra", &script.extra, "", "Any values; the fourth argument of Process."},
      {"script.unlogged", one_of(script.unlogged, {"error", "nil"}), "error",
       "What reading a column that PostgreSQL did not log gives."},
      {"script.time_limit_ms", between(script.time_limit, 50, day_ms), "5000",
       "Processor time for one call, or for the top level."},
      {"script.memory_limit_mb", between(script.memory_limit_mb, 1, 1'000'000), "256",
       "Memory for the script's Lua values."},
      {"script.allow_files", &script.allow_files, "false",
       "Grant io, dofile, loadfile and require for Lua modules."},
      {"script.allow_processes", &script.allow_processes, "false",
       "Grant os.execute, os.getenv and io.popen."},
      {"script.allow_ffi", &script.allow_ffi, "false",
       "Grant the FFI and C modules, and so everything that the process can do."},

      {"output.envelope", one_of(output.envelope, {"debezium", "flat"}), "debezium",
       "The shape of a record's value."},
      {"output.values", one_of(output.values, {"readable"}), "readable",
       "How column values are written."},
      {"output.encoding", one_of(output.encoding, {"json"}), "json", "The format of records."},
      {"output.whole_rows", &output.whole_rows, "false",
       "Read unchanged TOAST values from the table. They may be newer than the change."},
      {"output.schema_topic", &output.schema_topic, "",
       "A topic that gets each table's description before its first row in a new shape."},

      {"dead_letter.topic", &config.dead_letter.topic, "",
       "Where to report a change that cannot be delivered, instead of stopping."},
      {"dead_letter.content", one_of(config.dead_letter.content, {"none", "key", "row"}), "none",
       "The values that a dead letter holds. They have not passed through the script."},

      {"log.level", one_of(config.log_level, {"debug", "info", "warning", "error"}), "info",
       "The least severe messages to write."},
  };
}

}  // namespace pgsluice
