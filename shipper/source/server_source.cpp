#include "source/server_source.h"

#include <fmt/format.h>

#include "base/log.h"
#include "base/text.h"
#include "source/pgoutput/pgoutput_protocol.h"
#include "source/plugin/plugin_protocol.h"
#include "source/postgres/catalog.h"
#include "source/snapshot/server_tables.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds settings_check_interval = 5s;

class ServerSource final : public Source {
 public:
  ServerSource(const Config& config, SourceLessons& lessons)
      : config_(config), lessons_(lessons), sql_(parameters_of(config.db), config.db.timeout) {
    check_server(sql_.get());
    // A running service must not stop because an excluded column has since been dropped.
    if (!lessons.patterns_checked) check_patterns(sql_.get(), config);
    lessons.patterns_checked = true;
  }

  Server identify() override { return identify_server(replication(), config_.slot.name); }
  std::optional<Slot> slot() override { return find_slot(sql_.get(), config_.slot, plugin_); }

  Lsn wal_end() override {
    const auto rows = sql_.get().query(
        "SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() "
        "ELSE pg_current_wal_flush_lsn() END");
    return parse_lsn(rows.at(0).at(0)).value_or(0);
  }

  void reserve_slot_name() override {
    sql_.get().query_without_time_limit(
        "SELECT pg_advisory_lock(hashtext('pgsluice'), hashtext($1))", {config_.slot.name});
  }

  void create_slot() override {
    log::info(R"(creating the slot "{}", which waits for running transactions to end)",
              config_.slot.name);
    if (config_.slot.plugin != Plugin::automatic) {
      create_slot_with(config_.slot.plugin);
    } else if (const auto refusal = create_slot_with(Plugin::pgsluice)) {
      log::info("using the plugin pgoutput, since pgsluice is {}", *refusal);
      create_slot_with(Plugin::pgoutput);
    } else {
      log::info("using the plugin pgsluice, since the server has it and allows it");
    }
    sql_.get().query("SELECT pg_advisory_unlock_all()");
  }

  void drop_slot() override {
    sql_.get().query("SELECT pg_drop_replication_slot($1)", {config_.slot.name});
  }

  void start() override {
    protocol_ = make_protocol(plugin_);
    if (config_.slot.plugin == Plugin::automatic && !created_) {
      log::info("using the plugin {}, since the existing slot has it", protocol_->plugin());
    }
    protocol_->prepare(true);
    std::vector<std::string> options;
    for (const auto& [name, value] : protocol_->start_options()) {
      options.push_back(in_quotes(name, '"') + ' ' + in_quotes(value, '\''));
    }
    try {
      // From 0/0 the server starts where the slot is, which is then compared with the checkpoint.
      replication().query(fmt::format("START_REPLICATION SLOT {} LOGICAL 0/0 ({})",
                                      in_quotes(config_.slot.name, '"'), fmt::join(options, ", ")));
    } catch (const ServerError& error) {
      throw explained(error);
    }
    stream_ = std::make_unique<ReplicationStream>(replication(), sql_.parameters());
  }

  Tables* tables() override {
    if (!tables_) tables_ = open_server_tables(config_, sql_, *protocol_);
    return tables_.get();
  }

  Query query() override {
    return [this](const std::string& sql, const TextRow& arguments) {
      return sql_.get().query(sql, arguments);
    };
  }

  const Batch* read(Milliseconds wait) override {
    const Batch* batch = nullptr;
    try {
      batch = protocol_->read(*stream_, wait);
    } catch (const ServerError& error) {
      // The next start tells an invalidated slot, or a transient cause, from a lasting one.
      if (error.left_connection() && std::exchange(lessons_.after_error, true)) throw;
      throw Error(ErrorKind::transient, error.what(), error.hint());
    }
    if (batch != nullptr) stream_->note_caught_up(batch->caught_up);
    if (batch != nullptr && batch->caught_up) lessons_.after_error = false;
    check_settings();
    return batch;
  }

  void check() override {
    if (!stream_) return;
    stream_->check();
    check_settings();
  }

  bool take_confirmation_request() override { return stream_->take_confirmation_request(); }
  void confirm(Lsn lsn, bool at_once) override { stream_->confirm(lsn, at_once); }

  void finish() override {
    if (stream_) stream_->finish();
  }

 private:
  std::unique_ptr<Protocol> make_protocol(Plugin plugin) {
    return plugin == Plugin::pgoutput
               ? make_pgoutput_protocol(config_, sql_)
               : make_plugin_protocol(config_, sql_.get(), !lessons_.after_error);
  }

  // Returns the server's refusal, where "auto" can try another plugin.
  std::optional<std::string> create_slot_with(Plugin plugin) {
    const std::unique_ptr<Protocol> protocol = make_protocol(plugin);
    protocol->prepare(false);
    try {
      if (config_.slot.temporary) {
        create_temporary_slot(replication(), config_.slot.name, protocol->plugin());
      } else {
        pgsluice::create_slot(sql_.get(), config_.slot.name, protocol->plugin());
      }
    } catch (const ServerError& error) {
      const bool has_other = config_.slot.plugin == Plugin::automatic && plugin != Plugin::pgoutput;
      if (!has_other || !is_unavailable(error)) throw explained(error);
      return fmt::format("{}: {}", error.sqlstate() == "58P01" ? "not installed" : "not allowed",
                         error.what());
    }
    created_ = true;
    return std::nullopt;
  }

  // A reload can make the shipper a synchronous standby at any time.
  void check_settings() {
    const Instant now = std::chrono::steady_clock::now();
    if (now - settings_checked_at_ < settings_check_interval) return;
    try {
      check_server(sql_.get());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::transient) throw;
    }
    settings_checked_at_ = std::chrono::steady_clock::now();
  }

  // Made late, so that a shipper on standby does not use up one of max_wal_senders.
  Connection& replication() {
    if (!replication_) {
      ConnectionParameters parameters = sql_.parameters();
      parameters.emplace_back("replication", "database");
      replication_ = std::make_unique<Connection>(parameters, config_.db.timeout);
    }
    return *replication_;
  }

  const Config& config_;
  SourceLessons& lessons_;
  Reconnecting sql_;
  Plugin plugin_ = Plugin::automatic;  // The slot's, once it has been found.
  bool created_ = false;
  Instant settings_checked_at_ = std::chrono::steady_clock::now();
  std::unique_ptr<Connection> replication_;
  std::unique_ptr<ReplicationStream> stream_;
  std::unique_ptr<Protocol> protocol_;
  std::unique_ptr<Tables> tables_;
};

}  // namespace

std::unique_ptr<Source> open_server_source(const Config& config, SourceLessons& lessons) {
  return std::make_unique<ServerSource>(config, lessons);
}

}  // namespace pgsluice
