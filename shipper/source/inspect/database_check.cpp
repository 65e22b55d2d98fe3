#include "source/inspect/database_check.h"

#include <fmt/format.h>

#include "source/inspect/plugin_check.h"
#include "source/inspect/rights_check.h"
#include "source/pgoutput/pgoutput_protocol.h"
#include "source/postgres/catalog.h"

namespace pgsluice {
namespace {

class DatabaseCheck {
 public:
  DatabaseCheck(const Config& config, Inspector& inspector, Findings& findings)
      : config_(config), inspector_(inspector), findings_(findings) {}

  DatabaseFacts run() {
    const size_t before = findings_.problems();
    for (const auto step : {&DatabaseCheck::check_settings, &DatabaseCheck::check_role,
                            &DatabaseCheck::check_room, &DatabaseCheck::check_wal_cap}) {
      findings_.attempt([&] { (this->*step)(); });
    }
    can_decode_ = findings_.problems() == before;
    for (const auto step : {&DatabaseCheck::check_slot, &DatabaseCheck::choose_plugin,
                            &DatabaseCheck::check_tables}) {
      findings_.attempt([&] { (this->*step)(); });
    }
    return facts_;
  }

 private:
  Connection& sql() { return inspector_.sql().get(); }

  void check_settings() {
    const Connection::Row row =
        sql()
            .query("SELECT current_setting('server_version'), current_database(), session_user")
            .at(0);
    Findings::ok(fmt::format("connected to the database {} as {}; the server's version is {}",
                             row.at(1), row.at(2), row.at(0)));
    for (const Error& problem : server_problems(sql())) findings_.problem(problem);
  }

  void check_role() {
    try {
      server_ = inspector_.identify();
      Findings::ok("the role may replicate");
    } catch (const Error& error) {
      // Hosted servers grant the right in other ways, so the attribute only explains a refusal.
      const auto lacking = sql().query(
          "SELECT quote_ident(rolname) FROM pg_roles "
          "WHERE rolname = session_user AND NOT (rolreplication OR rolsuper)");
      std::string fix(error.hint());
      if (!lacking.empty()) {
        fix = fmt::format("Run ALTER ROLE {} REPLICATION;", lacking[0].at(0));
      } else if (fix.empty()) {
        fix = "If all of max_wal_senders are in use, raise it and restart PostgreSQL.";
      }
      findings_.problem(error.what(), fix);
    }
  }

  void check_room() {
    const auto full = sql().query(
        "SELECT count(*) FROM pg_replication_slots HAVING count(*) FILTER (WHERE slot_name = $1) = "
        "0 "
        "AND count(*) >= current_setting('max_replication_slots')::int",
        {config_.slot.name});
    if (full.empty()) return;
    findings_.problem(
        fmt::format("all {} of the server's replication slots are taken", full[0].at(0)),
        fmt::format(
            "Drop a slot that is not needed, or run ALTER SYSTEM SET max_replication_slots = "
            "{}; and restart PostgreSQL.",
            number_in<int>(full[0].at(0)) + 4));
  }

  void check_wal_cap() {
    const std::string cap = sql().query("SHOW max_slot_wal_keep_size").at(0).at(0);
    if (cap != "-1") return Findings::ok(fmt::format("a slot may keep up to {} of WAL", cap));
    findings_.warning(
        "max_slot_wal_keep_size sets no limit, so a stopped shipper can fill the server's disk",
        "With a size that the disk can spare, run ALTER SYSTEM SET max_slot_wal_keep_size = "
        "'50GB'; SELECT pg_reload_conf();");
  }

  void check_slot() {
    facts_.slot = inspector_.slot();
    facts_.server = server_;
    Findings::ok(fmt::format(R"(the slot "{}" {})", config_.slot.name,
                             !facts_.slot          ? "does not exist yet"
                             : facts_.slot->active ? "is being read"
                                                   : "exists"));
  }

  void choose_plugin() {
    const Plugin wanted = facts_.slot ? inspector_.plugin() : config_.slot.plugin;
    const auto problem_with = [&](Plugin plugin) {
      return plugin_problem(config_, inspector_.sql(), plugin, can_decode_);
    };
    plugin_ = wanted == Plugin::automatic ? Plugin::pgsluice : wanted;
    std::optional<Error> problem = problem_with(plugin_);
    if (problem && wanted == Plugin::automatic) {
      findings_.warning(fmt::format("pgoutput will be used, which is slower: {}", problem->what()),
                        problem->hint());
      plugin_ = Plugin::pgoutput;
      problem = problem_with(plugin_);
    }
    if (problem) findings_.problem(*problem);
    if (plugin_ == Plugin::pgoutput) check_pgoutput_options(config_.slot);
    if (problem) return;
    Findings::ok(
        fmt::format("the plugin is {}", plugin_ == Plugin::pgoutput ? "pgoutput" : "pgsluice"));
  }

  void check_tables() {
    for (const Error& problem : pattern_problems(sql(), config_)) findings_.problem(problem);
    const TableFilter filter = filter_of(sql(), config_, plugin_ == Plugin::pgsluice);
    std::vector<CapturedTable> all;
    try {
      all = captured_tables(sql(), filter);
    } catch (const ServerError& error) {
      if (!error.sqlstate().starts_with("22")) throw;
      return;  // A malformed pattern, which has been reported.
    }
    std::copy_if(all.begin(), all.end(), std::back_inserter(facts_.tables),
                 [](const CapturedTable& table) { return !table.excluded; });
    Findings::ok(fmt::format("{} table(s) and partition(s) are included", facts_.tables.size()));
    if (config_.snapshot.mode == SnapshotMode::initial || config_.output.whole_rows) {
      findings_.attempt([&] { check_right_to_read(sql(), filter, facts_.tables, findings_); });
    }
    if (plugin_ == Plugin::pgsluice) return check_identities();

    const Publication::Plan plan = inspector_.publication().plan(all, facts_.slot.has_value());
    for (const Error& problem : plan.problems) findings_.problem(problem);
    check_right_to_publish(sql(), plan, findings_);
  }

  void check_identities() {
    for (const CapturedTable& table : facts_.tables) {
      if (table.has_identity) continue;
      findings_.warning(
          fmt::format("the table {} has no replica identity, so a delete cannot say which row went",
                      table.own_name.qualified()),
          fmt::format("Give it a primary key, or run ALTER TABLE {} REPLICA IDENTITY FULL;",
                      sql_name(sql(), table.own_name)));
    }
  }

  const Config& config_;
  Inspector& inspector_;
  Findings& findings_;
  DatabaseFacts facts_;
  std::optional<Server> server_;
  bool can_decode_ = false;
  Plugin plugin_ = Plugin::pgsluice;
};

}  // namespace

DatabaseFacts check_database(const Config& config, Inspector& inspector, Findings& findings) {
  return DatabaseCheck(config, inspector, findings).run();
}

}  // namespace pgsluice
