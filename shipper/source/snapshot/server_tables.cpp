#include "source/snapshot/server_tables.h"

#include <fmt/format.h>

#include <future>
#include <map>

#include "base/bytes.h"
#include "source/postgres/copy_requests.h"
#include "source/snapshot/chunk_reader.h"
#include "source/snapshot/refill.h"

namespace pgsluice {
namespace {

// A transaction keeps these locks until others can see it, even while it waits for a standby.
// One that is idle has yet to commit, so the stream will bring it, unless $2 says otherwise.
constexpr std::string_view writers_query = R"(
WITH locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted)
SELECT transactionid FROM locks WHERE mode = 'ExclusiveLock' AND transactionid IS NOT NULL
  AND NOT pg_is_in_recovery() AND virtualtransaction IN (
    SELECT virtualtransaction FROM locks WHERE mode IN ('RowExclusiveLock', 'AccessExclusiveLock')
      AND relation = ANY ({tree})
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
  AND ($2 OR NOT EXISTS (
    SELECT FROM pg_stat_activity WHERE pid = locks.pid AND state = 'idle in transaction')))";

// Names the table, and the fix if it is one of rights.
template <class Read>
auto reading(const TableName& table, const Read& read) {
  try {
    return read();
  } catch (const ServerError& error) {
    const std::string context = "cannot read the table " + table.qualified();
    if (error.sqlstate() != "42501") throw error.within(context);
    throw Error(
        ErrorKind::configuration, error.within(context).what(),
        "GRANT the shipper's role SELECT on it and its partitions and USAGE on its schema, and "
        "BYPASSRLS if it has row-level security. Or exclude the table.");
  }
}

class ServerTables final : public Tables {
 public:
  ServerTables(const Config& config, Reconnecting& sql, Protocol& protocol)
      : config_(config), sql_(sql), protocol_(protocol), filter_(protocol.filter()) {
    sql.on_connect([](Connection& connection) {
      connection.query("SET row_security = off");
      listen_for_copy_requests(connection);
    });
  }
  ServerTables(const ServerTables&) = delete;
  ServerTables& operator=(const ServerTables&) = delete;
  ~ServerTables() override { stop_reading(); }

  bool needs_surveys() const override { return !protocol_.streams_new_tables(); }

  Survey survey() override {
    Survey survey;
    const std::string patterns =
        fmt::format("{}\n\n{}", fmt::join(filter_.include, "\n"), fmt::join(filter_.exclude, "\n"));
    survey.filter = digest(patterns);

    std::vector<CapturedTable> parts = captured_tables(sql_.get(), filter_);
    protocol_.carry(parts);
    survey.newest_oid = number_in<uint32_t>(
        sql_.get()
            .query("SELECT greatest(max(oid), (SELECT max(oid) FROM pg_publication_rel)) FROM "
                   "pg_class WHERE relkind IN ('r', 'p')")
            .at(0)
            .at(0));
    std::map<uint32_t, IncludedTable> tables;
    for (const CapturedTable& part : parts) {
      if (part.excluded) continue;
      IncludedTable& table =
          tables
              .try_emplace(part.named_oid, IncludedTable{part.name, part.named_oid, true,
                                                         part.named_oid, 0, part.joined_oid})
              .first->second;
      table.keyed &= part.keyed;
      table.estimated_rows += part.estimated_rows;
      const bool attached = part.attached && part.oid != part.named_oid;
      if (attached) table.attached.push_back(part.oid);
      const bool streamed = part.untouched && !attached && protocol_.streams_new_tables();
      table.streamed_since_oid = std::min(table.streamed_since_oid, streamed ? part.oid : 0);
    }
    for (auto& [oid, table] : tables) survey.tables.push_back(std::move(table));
    return survey;
  }

  std::vector<uint32_t> writers(const Copy& copy) override {
    // A transaction may have written to the table before it was published.
    const bool all = !protocol_.streams_new_tables() && copy.state == Copy::State::pending;
    std::vector<uint32_t> xids;
    for (const auto& row : sql_.get().query_keeping_plan(
             fmt::format(writers_query, fmt::arg("tree", sql_table_tree("$1"))),
             {std::to_string(copy.table_oid), fmt::to_string(all)})) {
      xids.push_back(number_in<uint32_t>(row.at(0)));
    }
    return xids;
  }

  void request(ChunkRequest request) override {
    ensure(!pending_.valid(), "one chunk is read at a time");
    pending_ = std::async(std::launch::async, [this, request = std::move(request)] {
      if (!reader_ || reader_->spent()) {
        reader_.reset();
        reader_ = std::make_unique<ChunkReader>(sql_.parameters(), config_.db.timeout, filter_,
                                                cancelled_);
      }
      return reading(request.name, [&] { return reader_->read(request); });
    });
  }

  std::unique_ptr<Chunk> take(Milliseconds wait) override {
    return pending_.wait_for(wait) == std::future_status::ready ? pending_.get() : nullptr;
  }

  void abandon() override { stop_reading(); }

  Refills refill(std::span<const Change* const> changes) override {
    return reading(changes.front()->table->name,
                   [&] { return read_unchanged_values(sql_.get(), filter_, changes); });
  }

  std::optional<CopyRequest> take_request() override {
    return receive_copy_request(sql_.get(), config_.slot.name);
  }

  std::string check_where(const TableName& table, const std::string& where) override {
    Connection& connection = sql_.get();
    try {
      // With an argument, the server takes only one statement. Only a whole condition is valid both
      // with parentheses and without.
      for (const std::string& condition : {fmt::format("(\n{}\n)", where), where}) {
        connection.query(
            fmt::format("SELECT FROM {} WHERE {}\nLIMIT $1", sql_name(connection, table),
                        where.empty() ? "true" : condition),
            {"0"});
      }
      return {};
    } catch (const ServerError& error) {
      if (!error.left_connection()) throw;
      return error.what();
    }
  }

  void answer(const CopyRequest& request, const std::string& refusal) override {
    answer_copy_request(sql_.get(), request, refusal);
  }

 private:
  void stop_reading() {
    cancelled_ = true;
    if (pending_.valid()) pending_.wait();
    pending_ = {};
    reader_.reset();
    cancelled_ = false;
  }

  const Config& config_;
  Reconnecting& sql_;
  Protocol& protocol_;
  const TableFilter& filter_;
  std::atomic<bool> cancelled_ = false;
  std::unique_ptr<ChunkReader> reader_;  // The background thread's, while a chunk is pending.
  std::future<std::unique_ptr<Chunk>> pending_;
};

}  // namespace

std::unique_ptr<Tables> open_server_tables(const Config& config, Reconnecting& sql,
                                           Protocol& protocol) {
  return std::make_unique<ServerTables>(config, sql, protocol);
}

}  // namespace pgsluice
