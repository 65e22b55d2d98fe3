#include "pipeline/copier.h"

#include <algorithm>

#include "base/log.h"

namespace pgsluice {
namespace {

using namespace std::chrono_literals;

constexpr Milliseconds usual_wait = 100ms;
constexpr Milliseconds contended_wait = 30s;
constexpr Milliseconds retry_interval = 1s;
constexpr Milliseconds blocked_report_time = 10s;

Copy from_the_start(Copy copy) {
  copy.state = Copy::State::pending;
  copy.rows = 0;
  copy.after = {};
  copy.through.reset();
  return copy;
}

Copied place_of(const Chunk& chunk, size_t row, uint64_t ordinal) {
  if (chunk.last && row + 1 == chunk.size()) return Copied::last;
  return ordinal == 0 ? Copied::first : Copied::middle;
}

}  // namespace

Copier::Copier(Session& session, Checkpointer& checkpointer, Courier& courier, Tables& tables)
    : session_(session),
      clock_(session.environment.clock),
      checkpointer_(checkpointer),
      courier_(courier),
      tables_(tables),
      plan_(session, checkpointer, tables) {}

bool Copier::step() {
  plan_.tend();
  // The refiller moves this on. Any other difference is a table that has gone or been replaced.
  if (job_ && job_->copy && job_->memory.copy) job_->copy->until = job_->memory.copy->until;
  if (job_ && job_->memory.copy != job_->copy) end_job();
  if (clock_.now() < retry_at_ || (!job_ && !begin_job())) return false;
  if (!job_->requested) {
    if (!job_->pace.allows_chunk(clock_.now())) return false;
    request(*job_->copy);
  }
  if (const auto chunk = take(job_->contended ? contended_wait : usual_wait)) consider(*chunk);
  return !job_ || job_->requested || job_->pace.allows_chunk(clock_.now());
}

std::optional<CopyProgress> Copier::progress() const {
  if (!job_) return std::nullopt;
  return CopyProgress{job_->name.qualified(), job_->copy ? job_->copy->rows : 0,
                      plan_.estimated_rows(job_->name)};
}

bool Copier::begin_job() {
  const std::optional<TableName> name = session_.journal.next_copy();
  if (!name) return false;
  const TableMemory& memory = session_.journal.memory_of(*name);
  const Copy copy = memory.copy.value_or(Copy());
  std::vector<uint32_t> writers;
  try {
    // The stream may have passed their commits already, even in an earlier run.
    writers = tables_.writers(copy);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::transient) throw;
    retry_at_ = clock_.now() + retry_interval;
    return false;
  }
  log::info("copying {}", name->qualified());
  job_.reset(new Job{*name,
                     memory,
                     {session_.environment.config.snapshot, name->qualified(),
                      copy.keyed ? copy.rows : 0, plan_.estimated_rows(*name), clock_.now()},
                     std::move(writers)});
  job_->copy = copy;
  return true;
}

void Copier::request(const Copy& copy) {
  tables_.request(
      {job_->name, copy, job_->pace.chunk_rows(), job_->unseen, job_->open_read.has_value()});
  job_->requested = true;
}

std::unique_ptr<Chunk> Copier::take(Milliseconds wait) {
  for (Milliseconds waited{}; waited < wait; waited += usual_wait) {
    session_.source->check();
    session_.while_waiting();
    try {
      auto chunk = tables_.take(usual_wait);
      job_->requested = chunk == nullptr;
      if (chunk) return chunk;
    } catch (const Error& error) {
      const Copy copy = job_->copy.value_or(Copy());
      if (error.kind() == ErrorKind::transient) {
        log::warning("{}; the copy goes on in {} ms", error.what(), retry_interval.count());
        retry_at_ = clock_.now() + retry_interval;
      } else if (!copy.where.empty()) {
        // The operator's condition can fail on any row, and must not stop the stream for good.
        log::warning("giving up the copy that was requested with --where: {}", error.what());
        Copy given_up = from_the_start(copy);
        given_up.state = Copy::State::done;
        store(given_up);
      } else {
        throw;
      }
      end_job();
      break;
    }
  }
  return nullptr;
}

void Copier::consider(const Chunk& chunk) {
  Job& job = *job_;
  if (chunk.visibility)
    std::erase_if(job.unseen, [&](uint32_t xid) { return chunk.visibility->sees(xid); });
  if (chunk.outcome == Chunk::Outcome::blocked) return note_blocked();
  job.blocked_since.reset();
  if (chunk.outcome == Chunk::Outcome::gone) {
    log::info("the copy of {} ends, since there is no longer such a table", job.name.qualified());
    store(std::nullopt);
    end_job();
  } else if (chunk.outcome == Chunk::Outcome::reorder) {
    log::warning("the key of {} has changed, so its copy starts again", job.name.qualified());
    Copy copy = from_the_start(job.copy.value_or(Copy()));
    copy.keyed = true;
    store(copy);
  } else if (job.unseen.empty()) {
    send(chunk);
  } else {
    job.contended = true;
    if (!chunk.keyed) tables_.abandon();
  }
}

void Copier::note_blocked() {
  Job& job = *job_;
  const Instant now = clock_.now();
  const Instant since = job.blocked_since.value_or(now);
  const Instant::duration pause = std::min<Instant::duration>(now - since + 1ms, 500ms);
  if (now - since < blocked_report_time && now + pause - since >= blocked_report_time) {
    log::warning("the copy of {} waits for a lock, or for a transaction that wrote to it to end",
                 job.name.qualified());
  }
  job.blocked_since = since;
  // Under a steady load only the newest commits are unseen, and they are once the stream pauses.
  if (now - since < 20ms) {
    clock_.sleep(1ms);
  } else {
    job.pace.wait_until(now + pause);
  }
}

void Copier::send(const Chunk& chunk) {
  Job& job = *job_;
  const Instant began = clock_.now();
  Copy copy = job.copy.value_or(Copy());
  const bool starts = chunk.keyed ? copy.state == Copy::State::pending : !job.open_read;
  if (starts) {
    copy = from_the_start(copy);
    copy.state = Copy::State::running;
    copy.keyed = chunk.keyed;
    copy.id = fmt::format("{}.{}", session_.journal.head().epoch, ++copies_started_);
  }
  if (!chunk.keyed) job.open_read = chunk.visibility;
  Copy next = copy;
  if (chunk.keyed && chunk.size() > 0) next.after = chunk.cursor_after(chunk.size() - 1);
  if (chunk.keyed && chunk.passes_through && chunk.size() > 0) copy.through = next.after;
  if (chunk.passes_through) next.through.reset();

  job.pace.note_read(chunk.size(), chunk.bytes, began);
  job.contended = false;
  // Reading ahead is wasted if a change comes before the chunk is sent.
  const bool quiet = !std::exchange(job.changed, false) || !chunk.keyed;
  if (!chunk.last && quiet && job.pace.allows_chunk(began)) request(next);

  if (copy != job.copy) {
    store(copy);
    checkpointer_.write_ahead();
  }
  send_rows(chunk, copy);
  // The cursor may be written at any time from here on.
  if (chunk.keyed || chunk.last) checkpointer_.await_receipts();
  next.rows = copy.rows + chunk.size();
  if (chunk.last) {
    next.state = Copy::State::done;
    next.after = {};
    next.until = std::max(next.until, chunk.wal_end);
    next.covers = job.open_read;
  }
  store(next);
  checkpointer_.note_chunk_sent();
  job.pace.note_sent(chunk.size(), began, clock_.now());
  if (!chunk.last) return;
  checkpointer_.catch_up();
  log::info("copied {}: {} row(s)", job.name.qualified(), next.rows);
  job_.reset();
  if (!session_.journal.next_copy()) log::info("all copies are done");
}

void Copier::send_rows(const Chunk& chunk, Copy& copy) {
  const WallTime now = clock_.wall_time();
  courier_.set_time(now);
  const Commit commit{session_.outbox.reached().position.commit_lsn, 0,
                      now.time_since_epoch() / 1us};
  Change change;
  change.commit = &commit;
  change.position = {commit.lsn, commit.lsn, 0};
  change.copy_id = copy.id;
  change.copied = Copied::middle;
  if (!chunk.keyed && copy.rows == 0 && !job_->memory.topics.empty()) {
    // With no key, rows that consumers already have cannot be told from those that follow.
    Table table = chunk.size() == 0 ? Table() : chunk.row(0).table->variant();
    table.name = job_->name;
    table.partition.clear();
    Change truncate = change;
    truncate.op = Op::truncate;
    truncate.table = &table;
    checkpointer_.await_receipts();
    courier_.deliver(truncate);
    checkpointer_.await_receipts();
  }
  for (size_t i = 0; i < chunk.size(); ++i) {
    const Chunk::CopiedRow copied = chunk.row(i);
    change.table = copied.table;
    change.after = &copied.row;
    change.copy_ordinal = copy.rows + i;
    change.copied = place_of(chunk, i, change.copy_ordinal);
    try {
      courier_.deliver(change);
    } catch (const Error& error) {
      // The last checkpoint, if one can be written, holds the rows before this one.
      if (chunk.keyed && i > 0) {
        copy.after = chunk.cursor_after(i - 1);
        copy.rows += i;
        store(copy);
      }
      throw error.kind() == ErrorKind::transient ? Error(error) : error.within(describe(change));
    }
    ++session_.environment.counters.copied_rows;
  }
}

void Copier::store(const std::optional<Copy>& copy) {
  job_->copy = copy;
  session_.journal.set_copy(job_->name, copy);
}

void Copier::end_job() {
  tables_.abandon();
  const bool gone = !job_->memory.copy;
  job_.reset();
  if (gone && !session_.journal.next_copy()) log::info("all copies are done");
}

bool Copier::covers(const Change& change) {
  const TableMemory& memory = session_.journal.memory_of(*change.table);
  if (!memory.copy) [[likely]]
    return false;
  const Copy& copy = *memory.copy;
  const uint32_t xid = change.commit->xid;
  if (change.position.commit_lsn < copy.until && copy.covers && copy.covers->sees(xid)) return true;
  if (copy.state == Copy::State::done) [[likely]]
    return false;

  const bool is_job = job_ && &job_->memory == &memory;
  if (is_job && job_->open_read) {
    if (job_->open_read->sees(xid)) return true;
    // An insert is of another row. Any other change must follow the copy of its row.
    while (change.op != Op::insert && job_ && job_->open_read) {
      if (!step()) clock_.sleep(5ms);
      checkpointer_.tick(false);
      session_.while_waiting();
    }
    return memory.copy && memory.copy->state != Copy::State::done && change.op != Op::insert;
  }
  if (is_job) {
    job_->changed = true;
    if (job_->unseen.empty() || job_->unseen.back() != xid) job_->unseen.push_back(xid);
  }
  // Sending it would make a truncate necessary, or come to nothing because of one.
  return !copy.keyed && (memory.topics.empty() || copy.state == Copy::State::running);
}

}  // namespace pgsluice
