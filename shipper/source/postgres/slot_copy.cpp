#include "source/postgres/slot_copy.h"

#include "base/log.h"
#include "source/postgres/catalog.h"

namespace pgsluice {
namespace {

void require(bool holds, const std::string& problem, std::string_view hint) {
  if (!holds) throw Error(ErrorKind::configuration, problem, hint);
}

// The server takes a moment to notice that a reader has gone. Empty if there is no such slot.
Connection::Row find_when_free(Connection& sql, const std::string& name) {
  constexpr int attempts = 20;
  for (int attempt = 1;; ++attempt) {
    const auto rows = sql.query(
        "SELECT active, confirmed_flush_lsn, database = current_database() "
        "FROM pg_replication_slots WHERE slot_name = $1",
        {name});
    if (rows.empty()) return {};
    if (rows[0].at(0) != "t") return rows[0];
    if (attempt == attempts) {
      throw Error(ErrorKind::permanent, fmt::format(R"(the slot "{}" is in use)", name),
                  "Stop the program that reads it first.");
    }
    SystemClock().sleep(Milliseconds(100));
  }
}

void drop_copy(Connection& sql, const std::string& name) {
  try {
    find_when_free(sql, name);
    sql.query("SELECT pg_drop_replication_slot($1)", {name});
  } catch (const Error& error) {
    log::warning(R"(the copy "{}" keeps WAL until it is adopted or dropped: {})", name,
                 error.what());
  }
}

}  // namespace

void with_slot_copy(const Config& config, const std::string& original,
                    const std::function<void()>& use) {
  const std::string& name = config.slot.name;
  require(name != original, "the copy needs another name than the original",
          "Set slot.name to a new one.");
  require(
      config.slot.plugin != Plugin::pgoutput,
      R"(a copy has the plugin pgsluice, but slot.plugin is "pgoutput")",
      R"(Set slot.plugin = "pgsluice". To keep a pgoutput slot, adopt it without --copy-slot.)");
  Connection sql(parameters_of(config.db), config.db.timeout);
  const Connection::Row from = find_when_free(sql, original);
  require(!from.empty() && from.at(2) == "t",
          fmt::format(R"(this database has no logical slot "{}" to copy)", original),
          "SELECT * FROM pg_replication_slots; lists the slots.");
  if (const Connection::Row copy = find_when_free(sql, name); !copy.empty()) {
    // An attempt that was interrupted leaves one at the same position.
    require(copy == from, fmt::format(R"(the slot "{}" exists already)", name),
            "If it has been adopted, run pgsluice. Otherwise choose another slot.name.");
    return use();
  }
  try {
    sql.query("SELECT pg_copy_logical_replication_slot($1, $2, false, 'pgsluice')",
              {original, name});
  } catch (const ServerError& error) {
    throw explained(error);
  }
  try {
    use();
  } catch (const Error&) {
    drop_copy(sql, name);
    throw;
  }
}

}  // namespace pgsluice
