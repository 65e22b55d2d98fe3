#include "pipeline/handover.h"

#include "base/log.h"
#include "pipeline/composer.h"
#include "transform/column_rules.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

// Commit times are only roughly in the order of the commits.
constexpr int64_t commit_time_slack_us = 60'000'000;
// Enough to reach past the markers of Kafka transactions.
constexpr int64_t records_to_look_back = 10;

bool ends_with_record(Session& session, const Topic& topic, const Record& record) {
  const Offsets to = session.cluster->end_offsets({{topic.name, topic.partitions}});
  Offsets from = to;
  int64_t& first = from.at(topic.name).at(static_cast<size_t>(record.partition));
  first = std::max<int64_t>(first - records_to_look_back, 0);
  bool same = false;
  session.cluster->read(from, to, Cluster::OpenTransaction::stop, [&](const StoredRecord& stored) {
    same = stored.key == record.key && stored.value.empty() == !record.value;
  });
  return same;
}

// A delete and its tombstone, or the three records of a change of key, share one offset, and
// Connect can stop between them. Only Kafka knows which got there. This sends the rest, and returns
// false if the change must be sent again whole instead.
bool complete(Session& session, const Change& change) {
  if (change.op != Op::remove && change.op != Op::update) return true;
  const Config& config = session.environment.config;
  const Query query = session.source->query();
  const auto encoder = session.environment.connector.encoder(session.server, query);
  encoder->set_time(session.environment.clock.wall_time());
  Drafts drafts(session.server.source);
  ColumnRules rules(config, query);
  Composer(session, *encoder, drafts, nullptr).compose(rules.apply(change), {});
  const std::span all = drafts.all();
  if (all.size() < 2) return true;

  size_t arrived = all.size();
  while (arrived > 0 &&
         !ends_with_record(session, *all[arrived - 1].topic, drafts.record(all[arrived - 1])))
    --arrived;
  if (arrived == all.size()) return true;
  // These records have not passed through the script, and lack their place in the transaction.
  if (arrived == 0 || config.script.enabled() || config.events.transactions) {
    log::warning("{} does not end with the offset's change, so that change is sent again",
                 all.back().topic->name);
    return false;
  }
  for (const Drafts::Draft& draft : all.subspan(arrived))
    session.outbox.send(*draft.topic, drafts.record(draft));
  session.outbox.drain();
  log::info("sent the {} record(s) that the offset's change lacked", all.size() - arrived);
  return true;
}

// Follows the stream through the transaction that the offset names.
class Locator {
 public:
  Locator(Session& session, const ForeignOffset& offset, const ForeignOffset::Within& within)
      : session_(session), offset_(offset), within_(within) {}

  std::optional<Mark> find() {
    while (!done_) {
      const Batch* batch = session_.source->read(100ms);
      if (batch == nullptr) continue;
      for (const Transaction& transaction : batch->transactions) follow(transaction);
      const Lsn end = mark_ ? mark_->witness.lsn + 1 : session_.server.wal_end;
      done_ |= batch->progress >= end;
    }
    return mark_;
  }

 private:
  void follow(const Transaction& transaction) {
    const Commit& commit = transaction.commit;
    if (done_) return;
    if (commit.xid != within_.xid) {
      done_ = mark_ || (within_.time_us && commit.time_us - commit_time_slack_us > within_.time_us);
      return;
    }
    done_ = commit.lsn < offset_.whole_before;
    if (done_) return;
    if (!mark_) mark_ = Mark{Position::progress(commit.lsn), commit};
    for (const Change& change : transaction.changes) {
      done_ = !was_delivered(change);
      if (done_) return;
      mark_->position = change.position;
    }
  }

  bool was_delivered(const Change& change) {
    if (!within_.begun) return false;
    if (change.position.lsn != offset_.lsn) return change.position.lsn < offset_.lsn;
    // A message has the LSN of its end, so it precedes the rows that share it.
    if (change.op == Op::message) return true;
    if (++rows_at_lsn_ <= within_.rows_at_lsn.value_or(1)) return complete(session_, change);
    if (!within_.rows_at_lsn) {
      log::warning("the offset does not say how many rows of one COPY were sent; some may repeat");
    }
    return false;
  }

  Session& session_;
  const ForeignOffset& offset_;
  const ForeignOffset::Within& within_;
  std::optional<Mark> mark_;
  uint64_t rows_at_lsn_ = 0;
  bool done_ = false;
};

}  // namespace

std::optional<Mark> find_handover(Session& session, const Slot& slot, const ForeignOffset& offset) {
  const Lsn furthest = std::max(offset.lsn, offset.whole_before);
  if (furthest > session.server.wal_end) {
    throw Error(ErrorKind::configuration,
                fmt::format("the offset is at {}, but the server's WAL ends at {}",
                            format_lsn(furthest), format_lsn(session.server.wal_end)),
                "It comes from another server. Check [db] and --from.");
  }
  if (offset.within && slot.confirmed < session.server.wal_end) {
    if (const auto mark = Locator(session, offset, *offset.within).find()) return mark;
  }
  if (slot.confirmed > furthest) return std::nullopt;
  return Mark::starting_at(std::max(slot.confirmed, offset.whole_before));
}

void count_tables_as_copied(Session& session) {
  Tables* tables = session.source->tables();
  if (tables == nullptr || session.environment.config.snapshot.mode != SnapshotMode::initial)
    return;
  const Survey survey = tables->survey();
  for (const IncludedTable& table : survey.tables) {
    Copy copy;
    copy.state = Copy::State::done;
    copy.table_oid = table.oid;
    copy.keyed = table.keyed;
    copy.attached = table.attached;
    session.journal.set_copy(table.name, copy);
  }
  session.journal.head().newest_oid = survey.newest_oid;
  session.journal.head().table_filter = survey.filter;
}

}  // namespace pgsluice
