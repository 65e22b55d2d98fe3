#include "source/inspect/inspector.h"

#include "source/postgres/catalog.h"

namespace pgsluice {
namespace {

constexpr const char* usage_query = R"(
SELECT greatest(wal_end - confirmed_flush_lsn, 0), greatest(wal_end - restart_lsn, 0),
  CASE WHEN wal_status = 'lost' OR safe_wal_size < 0 THEN 0 ELSE safe_wal_size END
FROM pg_replication_slots, LATERAL (SELECT CASE WHEN pg_is_in_recovery()
  THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END) AS server (wal_end)
WHERE slot_name = $1)";

}  // namespace

Inspector::Inspector(const Config& config)
    : config_(config),
      sql_(parameters_of(config.db), config.db.timeout),
      plugin_(config.slot.plugin),
      filter_(filter_of(sql_.get(), config, false)),
      publication_(config, filter_, sql_) {}

Server Inspector::identify() {
  ConnectionParameters parameters = sql_.parameters();
  parameters.emplace_back("replication", "database");
  Connection replication(parameters, config_.db.timeout);
  return identify_server(replication, config_.slot.name);
}

std::optional<Slot> Inspector::slot() { return find_slot(sql_.get(), config_.slot, plugin_); }

std::optional<SlotUsage> Inspector::usage() {
  const auto rows = sql_.get().query(usage_query, {config_.slot.name});
  if (rows.empty()) return std::nullopt;
  const Connection::Row& row = rows.front();
  return SlotUsage{number_in<int64_t>(row.at(0)), number_in<int64_t>(row.at(1)),
                   parse_number<int64_t>(row.at(2))};
}

void Inspector::drop_slot() {
  sql_.get().query("SELECT pg_drop_replication_slot($1)", {config_.slot.name});
}

}  // namespace pgsluice
