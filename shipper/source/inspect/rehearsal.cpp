#include "source/inspect/rehearsal.h"

#include "base/log.h"
#include "base/text.h"

namespace pgsluice {
namespace {

// A rehearsal is named for a server process that lasts as long as it does.
constexpr const char* name_start = "pgsluice_tap_";

void drop_publication_of(const std::string& slot, Config config, Reconnecting& sql) {
  config.slot.name = slot;
  config.slot.publication.clear();
  const TableFilter unused;
  Publication publication(config, unused, sql);
  if (publication.owner() == Publication::Owner::ours) publication.drop();
}

}  // namespace

Rehearsal::Rehearsal(const Config& real) : inspector_(real), config_(real) {
  check_patterns(inspector_.sql().get(), real);
  clean_up_after_rehearsals(real, inspector_.sql());
  inspector_.slot();
  config_.slot.plugin = inspector_.plugin();
  if (config_.slot.plugin != Plugin::pgoutput) take_stored_options(real.slot.name);

  config_.slot.name = name_start + std::to_string(PQbackendPID(inspector_.sql().get().get()));
  config_.slot.temporary = true;
  // A DBA's publication is only ever read. The shipper's own must follow the real settings alone.
  Publication& publication = inspector_.publication();
  config_.slot.publication =
      publication.owner() == Publication::Owner::dba ? publication.name() : "";
  config_.heartbeat.query.clear();
}

// They go by the slot's name, and what a DBA has excluded must not show here either.
void Rehearsal::take_stored_options(const std::string& slot) {
  Options& options = config_.slot.options;
  for (const auto& [name, value] : stored_options_of(inspector_.sql().get(), slot)) {
    config_.slot.plugin = Plugin::pgsluice;
    const auto add_to = [items = split_list_option(value)](Names& list) {
      list.insert(list.end(), items.begin(), items.end());
    };
    if (name == "exclude-tables") {
      add_to(config_.tables.exclude);
    } else if (name == "exclude-columns") {
      add_to(config_.tables.exclude_columns);
    } else if (name == "exclude-messages") {
      add_to(config_.events.exclude_messages);
    } else if (name == "exclude-origins" && options.contains(name)) {
      options[name] += ',' + value;
    } else {
      options.emplace(name, value);
    }
  }
}

void Rehearsal::clean_up() noexcept {
  try {
    drop_publication_of(config_.slot.name, config_, inspector_.sql());
  } catch (const std::exception& error) {
    log::warning("a publication {} may be left until the next tap or drop: {}", config_.slot.name,
                 error.what());
  }
}

void clean_up_after_rehearsals(const Config& config, Reconnecting& sql) {
  for (const Connection::Row& row : sql.get().query(
           "SELECT pubname FROM pg_publication WHERE pubname ~ ('^' || $1 || '[0-9]+$') "
           "AND pubname NOT IN (SELECT $1 || pid FROM pg_stat_activity) "
           "AND pubname NOT IN (SELECT slot_name FROM pg_replication_slots) "
           "AND pg_has_role(pubowner, 'USAGE') AND NOT pg_is_in_recovery()",
           {name_start})) {
    drop_publication_of(row.at(0), config, sql);
  }
}

}  // namespace pgsluice
