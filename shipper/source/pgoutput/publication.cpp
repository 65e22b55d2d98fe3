#include "source/pgoutput/publication.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "source/pgoutput/relation.h"

namespace pgsluice {
namespace {

constexpr std::string_view our_comment = "Kept in step with [tables] by pgsluice";

Error refusal(const std::string& message, const std::string& hint) {
  return {ErrorKind::configuration, message, hint};
}

}  // namespace

Publication::Publication(const Config& config, const TableFilter& filter, Reconnecting& sql)
    : config_(config),
      filter_(filter),
      sql_(sql),
      name_(config.slot.publication.empty() ? config.slot.name : config.slot.publication),
      sql_name_(sql.get().identifier(name_)) {}

Publication::Owner Publication::owner() {
  const auto rows = sql_.get().query(
      "SELECT obj_description(oid, 'pg_publication'), pubinsert AND pubupdate AND pubdelete AND "
      "pubtruncate "
      "FROM pg_publication WHERE pubname = $1",
      {name_});
  if (rows.empty()) return Owner::nobody;
  ours_ = rows[0].at(0) == fmt::format("{} for the slot {}", our_comment, config_.slot.name);
  publishes_all_ = rows[0].at(1) == "t";
  return ours_ ? Owner::ours : Owner::dba;
}

void Publication::drop() { alter("DROP PUBLICATION IF EXISTS " + sql_name_); }

bool Publication::exists() {
  if (owner() == Owner::nobody) return false;
  if (!publishes_all_) {
    throw refusal(
        fmt::format("the publication {} does not publish every kind of change", sql_name_),
        fmt::format("Run ALTER PUBLICATION {} SET (publish = 'insert, update, delete, truncate');",
                    sql_name_));
  }
  return true;
}

Error Publication::missing() const {
  return refusal(fmt::format(R"(the slot "{}" exists, but its publication {} does not)",
                             config_.slot.name, sql_name_),
                 "Check slot.publication. A publication made now would not cover the changes that "
                 "the slot holds: "
                 "if it was dropped, drop the slot too and run pgsluice adopt --accept-gap.");
}

void Publication::prepare(bool slot_exists) {
  std::vector<CapturedTable> tables = captured_tables(sql_.get(), filter_);
  if (!exists() && slot_exists) throw missing();
  bring_in_step(tables, true);
}

void Publication::carry(std::vector<CapturedTable>& tables) { bring_in_step(tables, false); }

void Publication::bring_in_step(std::vector<CapturedTable>& tables, bool strict) {
  const bool is_new = !exists();
  if (is_new && !strict)
    throw refusal(fmt::format("the publication {} has been dropped", sql_name_),
                  "Drop the slot too, and run pgsluice adopt --accept-gap.");
  ours_ |= is_new;
  const std::map<uint32_t, Parts> wanted = wanted_of(tables);
  std::map<uint32_t, Member> present = members_of(sql_.get(), name_, ours_);
  const std::set<uint32_t> generated = tables_with_generated_columns();
  std::set<std::string> reported;
  Names additions;
  for (const auto& [oid, parts] : wanted) {
    const auto member = present.find(oid);
    const bool is_member = member != present.end();
    std::vector<Error> problems;
    for (const CapturedTable* part : parts) {
      if (!part->has_identity) problems.push_back(no_identity(part->own_name));
    }
    if (problems.empty() && (strict || !is_member)) {
      if (auto problem =
              problem_of(parts, is_member ? &member->second : nullptr, generated.contains(oid)))
        problems.push_back(std::move(*problem));
    }
    for (const Error& problem : problems) {
      if (strict) throw Error(problem);
      report(problem, is_member);
      reported.emplace(problem.what());
    }
    if (problems.empty() && !is_member)
      additions.push_back("ONLY " + sql_name(sql_.get(), parts.front()->name));
  }
  reported_ = std::move(reported);

  if (is_new) {
    alter(fmt::format("{}; COMMENT ON PUBLICATION {} IS '{} for the slot {}'",
                      addition_sql(additions, true), sql_name_, our_comment, config_.slot.name));
  } else if (!additions.empty()) {
    alter(addition_sql(additions, false));
  }
  for (const auto& [oid, member] : present) {
    if (!ours_ || wanted.contains(oid) || member.joined_oid == 0) continue;
    alter(fmt::format("ALTER PUBLICATION {} DROP TABLE ONLY {}", sql_name_, member.sql_name));
  }
  if (!additions.empty()) present = members_of(sql_.get(), name_, ours_);
  std::erase_if(tables,
                [&](const CapturedTable& table) { return !present.contains(table.named_oid); });
  published_.clear();
  for (CapturedTable& table : tables) {
    table.joined_oid = present.at(table.named_oid).joined_oid;
    published_.push_back(table.oid);
  }
}

void Publication::watch_identities() {
  for (const Connection::Row& row : sql_.get().query(
           fmt::format("SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = "
                       "relnamespace WHERE c.oid = ANY ($1) AND NOT {}",
                       sql_has_identity),
           {fmt::format("{{{}}}", fmt::join(published_, ","))})) {
    report(no_identity({row.at(0), row.at(1)}), true);
  }
}

void Publication::report(const Error& problem, bool is_member) {
  if (!reported_.emplace(problem.what()).second) return;
  log::write(log::Level::warning,
             problem.within(is_member ? "the application's updates and deletes now fail"
                                      : "a table is left out of the stream"));
}

Publication::Plan Publication::plan(const std::vector<CapturedTable>& tables, bool slot_exists) {
  Plan plan;
  plan.is_new = !exists();
  if (plan.is_new && slot_exists) throw missing();
  ours_ |= plan.is_new;
  const std::map<uint32_t, Member> present = members_of(sql_.get(), name_, ours_);
  const std::set<uint32_t> generated = tables_with_generated_columns();
  Names additions;
  for (const auto& [oid, parts] : wanted_of(tables)) {
    const Member* member = present.contains(oid) ? &present.at(oid) : nullptr;
    for (const CapturedTable* part : parts) {
      if (!part->has_identity) plan.problems.push_back(no_identity(part->own_name));
    }
    if (auto problem = problem_of(parts, member, generated.contains(oid)))
      plan.problems.push_back(*problem);
    if (member != nullptr || !ours_) continue;
    plan.additions.push_back(*parts.front());
    additions.push_back("ONLY " + sql_name(sql_.get(), parts.front()->name));
  }
  if (plan.is_new || !additions.empty()) plan.sql = addition_sql(additions, plan.is_new);
  return plan;
}

std::map<uint32_t, Publication::Parts> Publication::wanted_of(
    const std::vector<CapturedTable>& tables) {
  std::map<uint32_t, Parts> wanted;
  for (const CapturedTable& table : tables) wanted[table.named_oid].push_back(&table);
  std::erase_if(wanted, [](const auto& table) {
    return std::all_of(table.second.begin(), table.second.end(),
                       [](const CapturedTable* part) { return part->excluded; });
  });
  return wanted;
}

std::string Publication::addition_sql(const Names& additions, bool is_new) const {
  if (!is_new)
    return fmt::format("ALTER PUBLICATION {} ADD TABLE {}", sql_name_, fmt::join(additions, ", "));
  return fmt::format("CREATE PUBLICATION {}{}{} WITH (publish_via_partition_root = true)",
                     sql_name_, additions.empty() ? "" : " FOR TABLE ", fmt::join(additions, ", "));
}

std::set<uint32_t> Publication::tables_with_generated_columns() {
  std::set<uint32_t> tables;
  for (const auto& row : sql_.get().query(
           "SELECT attrelid FROM pg_attribute WHERE attgenerated = 's' AND NOT attisdropped")) {
    tables.insert(number_in<uint32_t>(row.at(0)));
  }
  return tables;
}

Error Publication::no_identity(const TableName& table) {
  return refusal(
      fmt::format("the table {} has no replica identity, which a published table needs",
                  table.qualified()),
      fmt::format("Run ALTER TABLE {} REPLICA IDENTITY FULL; or give it a primary key that is "
                  "not deferrable, or exclude it.",
                  sql_name(sql_.get(), table)));
}

std::optional<Error> Publication::problem_of(const Parts& parts, const Member* member,
                                             bool generated) {
  const std::string table = parts.front()->name.qualified();
  if (!ours_ && (member == nullptr || !member->whole)) {
    return refusal(
        fmt::format("the publication {} {} the table {}", sql_name_,
                    member == nullptr ? "lacks" : "has a row filter or column list for", table),
        fmt::format("Publish it whole, with ALTER PUBLICATION {} ADD TABLE {}; and "
                    "publish_via_partition_root "
                    "if it is partitioned. Or exclude it.",
                    sql_name_, sql_name(sql_.get(), parts.front()->name)));
  }
  for (const CapturedTable* part : parts) {
    if (!part->excluded) continue;
    return refusal(
        fmt::format("pgoutput cannot leave the partition {} out of {}", part->own_name.qualified(),
                    table),
        "Include the other partitions by their own names, or install the pgsluice plugin.");
  }
  const Partitioner partitioner = config_.kafka.partitioner;
  if (!generated && partitioner != Partitioner::pg_partition && filter_.hash_columns.empty())
    return std::nullopt;

  Shape shape = describe(sql_.get(), filter_, *parts.front());
  for (size_t i = 0; i < shape.columns.size(); ++i) {
    if (!shape.columns[i].generated) continue;
    return refusal(fmt::format("pgoutput does not send the generated column {}.{}", table,
                               shape.table->columns[i].name),
                   "Add it to tables.exclude_columns, or install the pgsluice plugin.");
  }
  if (partitioner == Partitioner::pg_partition) limit_partition_key(shape, sql_.get());
  if (shape.table->hint_problem.empty() ||
      (partitioner != Partitioner::pg_partition && !shape.hashed.empty()))
    return std::nullopt;
  return refusal(
      fmt::format("the table {} can have no partition hint: {}", table, shape.table->hint_problem),
      "Check hash-columns in [slot.options], use a kafka.partitioner other than pg_partition, or "
      "install the pgsluice plugin.");
}

void Publication::alter(const std::string& sql) {
  try {
    sql_.get().query("SET LOCAL lock_timeout = '2s'; " + sql);
  } catch (const ServerError& error) {
    // The table may have been dropped a moment ago.
    if (error.kind() == ErrorKind::transient || error.sqlstate() == "42P01")
      throw Error(ErrorKind::transient, error.what());
    if (config_.slot.temporary) {
      throw refusal(fmt::format("cannot make a publication to read: {}", error.what()),
                    "Have a DBA create the one that pgsluice check prints.");
    }
    throw refusal(fmt::format("cannot change the publication {}: {}", sql_name_, error.what()),
                  fmt::format("Let the shipper's role own the tables and CREATE in the database, "
                              "or have a DBA run: {};",
                              sql.substr(0, sql.find("; COMMENT ON"))));
  }
}

}  // namespace pgsluice
