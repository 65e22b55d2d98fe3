#include "source/plugin/plugin_source.h"

#include <fmt/format.h>

#include "source/plugin/batch_reader.h"
#include "source/postgres/catalog.h"
#include "source/postgres/replication_stream.h"

namespace pgsluice {
namespace {

constexpr const char* plugin_name = "pgsluice";

// Replication commands and the plugin's lists know no escape but the doubled quote.
std::string in_quotes(std::string_view text, char quote) {
  std::string result(1, quote);
  for (const char c : text) result.append(c == quote ? 2 : 1, c);
  return result + quote;
}

std::string list_of(const Names& items) {
  std::string list;
  for (const std::string& item : items) list += (list.empty() ? "" : ",") + in_quotes(item, '"');
  return list;
}

Options own_options(const Config& config) {
  return {{"batch-protocol", batch_protocol_version},
          {"include-tables", list_of(config.tables.include)},
          {"exclude-tables", list_of(config.tables.exclude)},
          {"exclude-columns", list_of(config.tables.exclude_columns)},
          // A DBA's stored value must not change what the shipper relies on.
          {"debug-mode", "off"},
          {"empty-transactions", "off"},
          {"include-messages", ""}};
}

std::string start_command(const Config& config, const PluginLessons& lessons) {
  Options options = own_options(config);
  if (!lessons.may_hold) options.emplace("hold", "off");
  options.insert(config.slot.options.begin(), config.slot.options.end());
  if (!config.script.enabled() && config.kafka.partitioner == Partitioner::murmur2) {
    options.emplace("hints", "off");
  }
  std::vector<std::string> list;
  for (const auto& [name, value] : options)
    list.push_back(in_quotes(name, '"') + ' ' + in_quotes(value, '\''));
  // From 0/0 the server starts where the slot is, which is then compared with the checkpoint.
  return fmt::format("START_REPLICATION SLOT {} LOGICAL 0/0 ({})", in_quotes(config.slot.name, '"'),
                     fmt::join(list, ", "));
}

// Runs a command that loads the plugin, and names the fix for the usual failures.
template <class Command>
void with_plugin(const Command& command) {
  try {
    command();
  } catch (const ServerError& error) {
    const std::string_view code = error.sqlstate();
    std::string_view hint = error.hint();
    if (code == "58P01") {
      hint = "Install the pgsluice extension on the server, for its version of PostgreSQL.";
    } else if (code == "42501") {
      hint =
          "Add the plugin to those that output_plugin_libraries lists, as in ALTER SYSTEM SET "
          "output_plugin_libraries = pgoutput, test_decoding, pgsluice; and run SELECT "
          "pg_reload_conf();";
    } else if (code == "53400") {
      hint =
          "Drop a slot that is not needed, or raise max_replication_slots and restart the server.";
    } else if (code == "55000") {
      // Such as a slot that was invalidated a moment ago, which the next attempt reports.
      throw Error(ErrorKind::transient, error.what(), hint);
    } else if (!code.starts_with("22") && !code.starts_with("42") && code != "0A000") {
      throw;
    }
    throw Error(ErrorKind::configuration, error.what(),
                hint.empty() ? "Check [slot.options]." : hint);
  }
}

class PluginSource final : public Source {
 public:
  PluginSource(const Config& config, PluginLessons& lessons)
      : config_(config),
        lessons_(lessons),
        sql_(std::in_place, parameters_of(config.db), config.db.timeout) {
    check_server(sql());
    // A running service must not stop because an excluded column has since been dropped.
    if (!lessons.patterns_checked) check_patterns(sql(), config.tables);
    lessons.patterns_checked = true;
  }

  Server identify() override { return identify_server(replication(), config_.slot.name); }
  std::optional<Slot> slot() override { return find_slot(sql(), config_.slot.name, plugin_name); }

  void reserve_slot_name() override {
    sql().query_without_time_limit("SELECT pg_advisory_lock(hashtext('pgsluice'), hashtext($1))",
                                   {config_.slot.name});
  }

  void create_slot() override {
    with_plugin([&] { pgsluice::create_slot(sql(), config_.slot.name, plugin_name); });
  }

  void drop_slot() override {
    sql().query("SELECT pg_drop_replication_slot($1)", {config_.slot.name});
  }

  void start() override {
    with_plugin([&] { replication().query(start_command(config_, lessons_)); });
    stream_ = std::make_unique<ReplicationStream>(replication());
  }

  const Batch* read(Milliseconds wait) override {
    sql_.reset();
    std::optional<std::string_view> message;
    try {
      message = stream_->read(wait);
    } catch (const ServerError& error) {
      // The next start tells an invalidated slot, or a transient cause, from a lasting one.
      if (error.left_connection() && !std::exchange(lessons_.may_hold, false)) throw;
      throw Error(ErrorKind::transient, error.what(), error.hint());
    }
    if (!message) return nullptr;
    const Batch& batch = reader_.read(*message);
    stream_->note_progress(batch.progress, batch.caught_up);
    // Holding helps only under a backlog, so the next connection may as well have it again.
    if (batch.caught_up) lessons_.may_hold = true;
    return &batch;
  }

  void check() override {
    if (stream_) stream_->check();
  }
  bool take_confirmation_request() override { return stream_->take_confirmation_request(); }
  void confirm(Lsn lsn, bool at_once) override { stream_->confirm(lsn, at_once); }
  void finish() override {
    if (stream_) stream_->finish();
  }

 private:
  Connection& sql() {
    if (!sql_) throw Error(ErrorKind::permanent, "internal error: SQL after the first read");
    return *sql_;
  }

  // Made late, so that a shipper on standby does not use up one of max_wal_senders.
  Connection& replication() {
    if (!replication_) {
      ConnectionParameters parameters = sql().same_server();
      parameters.emplace_back("replication", "database");
      replication_ = std::make_unique<Connection>(parameters, config_.db.timeout);
    }
    return *replication_;
  }

  const Config& config_;
  PluginLessons& lessons_;
  std::optional<Connection> sql_;
  std::unique_ptr<Connection> replication_;
  std::unique_ptr<ReplicationStream> stream_;
  BatchReader reader_;
};

}  // namespace

void check_slot_options(const Config& config) {
  for (const auto& [name, value] : own_options(config)) {
    if (!config.slot.options.contains(name)) continue;
    throw Error(ErrorKind::configuration,
                fmt::format("slot.options cannot set {}: the shipper sets it", name),
                "Remove it. Tables and columns are chosen under [tables].");
  }
}

std::unique_ptr<Source> open_plugin_source(const Config& config, PluginLessons& lessons) {
  return std::make_unique<PluginSource>(config, lessons);
}

}  // namespace pgsluice
