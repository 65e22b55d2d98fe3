#include "pipeline/copy_plan.h"

#include <algorithm>

#include "base/log.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds request_interval = 100ms;
constexpr Milliseconds survey_retry_interval = 1s;
// With very many tables, surveys take at most this share of the time.
constexpr int survey_share = 50;

bool is_unfinished(const std::optional<Copy>& copy) {
  return copy && copy->state != Copy::State::done;
}

}  // namespace

CopyPlan::CopyPlan(Session& session, Checkpointer& checkpointer, Tables& tables)
    : session_(session),
      checkpointer_(checkpointer),
      tables_(tables),
      copies_all_(session.environment.config.snapshot.mode == SnapshotMode::initial) {
  survey();
}

void CopyPlan::tend() {
  const Instant now = session_.environment.clock.now();
  if (now < requests_at_) return;
  requests_at_ = now + request_interval;
  std::optional<CopyRequest> request;
  std::string refusal;
  // The stream goes on while the other connection is in trouble.
  const auto try_to = [&](const auto& work) {
    try {
      work();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::transient) throw;
      log::debug("cannot look at the tables: {}", error.what());
      request.reset();
      requests_at_ = session_.environment.clock.now() + survey_retry_interval;
    }
  };
  try_to([&] {
    request = tables_.take_request();
    if (request || (now >= survey_at_ && (copies_all_ || tables_.needs_surveys()))) survey();
    if (request) refusal = accept(*request);
  });
  if (!request) return;
  checkpointer_.catch_up();
  try_to([&] { tables_.answer(*request, refusal); });
}

void CopyPlan::survey() {
  Clock& clock = session_.environment.clock;
  const Instant began = clock.now();
  Survey survey = tables_.survey();
  survey_at_ =
      clock.now() + std::max<Instant::duration>(session_.environment.config.snapshot.scan_interval,
                                                (clock.now() - began) * survey_share);
  Journal& journal = session_.journal;
  CheckpointHead& head = journal.head();
  const bool first = included_.empty();
  included_.clear();
  for (IncludedTable& table : survey.tables) included_.emplace(table.name, std::move(table));

  // What a table misses while it is not included, only a new copy can bring.
  for (const auto& [name, memory] : journal.checkpoint().tables) {
    const bool unwanted =
        first && !copies_all_ && is_unfinished(memory.copy) && memory.copy->initial;
    if (unwanted)
      log::warning(R"(giving up the copy of {}, as snapshot.mode is "never")", name.qualified());
    if (memory.copy && (unwanted || !included_.contains(name)))
      journal.set_copy(name, std::nullopt);
  }
  const bool same_filter = survey.filter == head.table_filter;
  for (const auto& [name, table] : included_) {
    const std::optional<Copy>& copy = journal.memory_of(name).copy;
    Copy planned;
    planned.initial = copies_all_;
    if (needs_copy(table, copy, same_filter)) {
      plan(table, planned);
    } else if (copies_all_ && (!copy || copy->table_oid != table.oid)) {
      planned.state = Copy::State::done;
      plan(table, planned);
    } else if (copies_all_ && copy && !is_unfinished(copy) && copy->attached != table.attached) {
      plan_attached(table, *copy);
    }
  }
  head.newest_oid = survey.newest_oid;
  head.table_filter = survey.filter;
}

bool CopyPlan::needs_copy(const IncludedTable& table, const std::optional<Copy>& copy,
                          bool same_filter) const {
  // OIDs rise, so these tell what has happened since the last survey.
  const uint32_t newest = session_.journal.head().newest_oid;
  if (table.joined_oid > newest && (same_filter || copies_all_)) return true;
  if (copy && copy->table_oid == table.oid) return false;
  return copies_all_ && !(same_filter && table.streamed_since_oid > newest);
}

// The rows that a partition had when it was attached were never streamed as this table's.
void CopyPlan::plan_attached(const IncludedTable& table, const Copy& last) {
  Copy copy;
  copy.initial = true;
  copy.until = last.until;
  std::set_difference(table.attached.begin(), table.attached.end(), last.attached.begin(),
                      last.attached.end(), std::back_inserter(copy.only));
  if (!copy.only.empty() && !table.keyed) {
    log::warning(
        "a partition was attached to {0}, which has no key and can only be copied whole; if the "
        "partition brought rows, run pgsluice snapshot {0}",
        table.name.qualified());
  }
  plan(table, copy.only.empty() || !table.keyed ? last : copy);
}

void CopyPlan::plan(const IncludedTable& table, Copy copy) {
  copy.table_oid = table.oid;
  copy.keyed = table.keyed;
  copy.attached = table.attached;
  session_.journal.set_copy(table.name, std::move(copy));
}

std::string CopyPlan::accept(const CopyRequest& request) {
  std::vector<const IncludedTable*> found;
  for (const auto& [name, table] : included_) {
    if (name.qualified() == request.table || name.name == request.table) found.push_back(&table);
  }
  if (found.size() != 1)
    return found.empty() ? "no included table has that name" : "several tables have that name";
  const IncludedTable& table = *found.front();
  const std::optional<Copy>& last = session_.journal.memory_of(table.name).copy;
  if (is_unfinished(last)) return "it is already being copied";
  if (!table.keyed && !request.where.empty())
    return "it has no key, so it can only be copied whole, without --where";
  if (std::string problem = tables_.check_where(table.name, request.where); !problem.empty())
    return problem;
  Copy copy;
  copy.where = request.where;
  copy.until = last ? last->until : 0;
  copy.covers = last ? last->covers : std::nullopt;
  plan(table, std::move(copy));
  return {};
}

uint64_t CopyPlan::estimated_rows(const TableName& table) const {
  const auto found = included_.find(table);
  return found != included_.end() ? found->second.estimated_rows : 0;
}

}  // namespace pgsluice
