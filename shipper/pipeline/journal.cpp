#include "pipeline/journal.h"

#include <algorithm>
#include <utility>

#include "base/log.h"

namespace pgsluice {
namespace {

Entries missing_from(const Entries& held, const Entries& wanted) {
  Entries missing;
  std::set_difference(wanted.begin(), wanted.end(), held.begin(), held.end(),
                      std::inserter(missing, missing.end()));
  return missing;
}

// What only the earlier copy has is still true: its offsets are merely lower than they could be.
Checkpoint merge(Checkpoint later, Checkpoint earlier) {
  later.read_from.merge(earlier.read_from);
  for (auto& [table, memory] : earlier.tables) {
    later.tables.try_emplace(table, memory).first->second.topics.merge(memory.topics);
  }
  return later;
}

}  // namespace

Journal::Journal(std::string topic, Store* store, Cluster& cluster, Sink& sink, Topics& topics,
                 Outbox& outbox, Clock& clock)
    : topic_(std::move(topic)),
      store_(store),
      cluster_(cluster),
      sink_(sink),
      topics_(topics),
      outbox_(outbox),
      clock_(clock) {}

Entries read_checkpoint_topic(Cluster& cluster, const std::string& topic,
                              Cluster::OpenTransaction open, bool& whole) {
  Entries entries;
  whole = true;
  if (cluster.partition_counts({topic}).empty()) return entries;
  whole = cluster.read({{topic, {0}}}, cluster.end_offsets({{topic, 1}}), open,
                       [&](const StoredRecord& record) {
                         add_from_log(entries, Entry(record.key.value_or(""), record.value));
                       });
  return entries;
}

Entries Journal::read_topic() {
  bool whole = false;
  if (!sink_.transactional()) {
    // Fencing needs rights and broker settings that this mode must not depend on without cause.
    Entries entries =
        read_checkpoint_topic(cluster_, topic_, Cluster::OpenTransaction::stop, whole);
    const auto checkpoint = decode(entries);
    if (whole && !(checkpoint && checkpoint->head.transactional)) return entries;
  }
  sink_.fence();
  return read_checkpoint_topic(cluster_, topic_, Cluster::OpenTransaction::wait, whole);
}

// Only a clean stop, or fencing, shows that nothing of the last owner is still on its way.
bool Journal::may_have_late_writes(const std::optional<Checkpoint>& in_topic,
                                   const std::optional<Checkpoint>& in_store) const {
  if (!in_topic) return in_store.has_value();
  if (store_ == nullptr) return !in_topic->head.transactional;
  return !in_store || in_store->head != in_topic->head || in_topic->head.read_back;
}

bool Journal::load() {
  const Entries in_store = store_ != nullptr ? store_->claim() : Entries();
  Entries in_topic = read_topic();
  std::optional<Checkpoint> later = decode(in_topic);
  std::optional<Checkpoint> earlier = decode(in_store);
  if (may_have_late_writes(later, earlier)) {
    clock_.sleep(late_write_time);
    in_topic = read_topic();
    later = decode(in_topic);
  }
  if (store_ != nullptr) announcement_.emplace();
  if (earlier) {
    CheckpointHead in_use = earlier->head;
    in_use.read_back = true;
    announcement_ = Entries{head_entry(in_use)};
  }
  if (!later && !earlier) return false;
  if (!later || (earlier && supersedes(earlier->head, later->head))) {
    std::swap(later, earlier);
  } else if (store_ != nullptr && (!earlier || supersedes(later->head, earlier->head))) {
    log::warning("Redis holds {} checkpoint; using the one in the topic {}",
                 earlier ? "an older" : "no", topic_);
  }
  checkpoint_ = merge(later.value_or(Checkpoint()), earlier.value_or(Checkpoint()));
  if (!checkpoint_.head.read_back) {
    for (auto& [topic, offsets] : checkpoint_.read_from) offsets.clear();
  }
  for (const auto& [table, memory] : checkpoint_.tables) index_copy(table, memory.copy);
  ++checkpoint_.head.epoch;
  const Entries wanted = encode(checkpoint_);
  if (store_ != nullptr) unwritten_to_store_ = missing_from(in_store, wanted);
  unwritten_to_topic_ = missing_from(in_topic, wanted);
  return true;
}

void Journal::put(const Entry& entry) {
  if (store_ != nullptr) unwritten_to_store_[entry.first] = entry.second;
  unwritten_to_topic_[entry.first] = entry.second;
}

void Journal::set_read_from(const std::string& topic, const std::vector<int64_t>& offsets) {
  std::vector<int64_t>& held = checkpoint_.read_from[topic];
  if (held == offsets) return;
  held = offsets;
  put(offsets_entry(topic, offsets));
}

const TableMemory& Journal::memory_of(const TableName& table) { return checkpoint_.tables[table]; }

const TableMemory& Journal::memory_of(const Table& table) {
  return *table.derived<const TableMemory*>([&] { return &memory_of(table.name); });
}

void Journal::remember(const TableName& table, const TableMemory& memory) {
  has_unwritten_topics_ |= memory_of(table).topics != memory.topics;
  checkpoint_.tables[table] = memory;
  index_copy(table, memory.copy);
  put(table_entry(table, memory));
}

void Journal::index_copy(const TableName& table, const std::optional<Copy>& copy) {
  open_chunks_.erase(table);
  running_copies_.erase(table);
  pending_copies_.erase(table);
  if (copy && copy->through) open_chunks_.insert(table);
  if (copy && copy->state == Copy::State::running) running_copies_.insert(table);
  if (copy && copy->state == Copy::State::pending) pending_copies_.insert(table);
}

std::optional<TableName> Journal::next_copy() const {
  const std::set<TableName>& copies = running_copies_.empty() ? pending_copies_ : running_copies_;
  return copies.empty() ? std::nullopt : std::optional(*copies.begin());
}

void Journal::set_copy(const TableName& table, std::optional<Copy> copy) {
  TableMemory memory = memory_of(table);
  memory.copy = std::move(copy);
  remember(table, memory);
}

void Journal::put_head() {
  checkpoint_.head.transactional = sink_.transactional();
  put(head_entry(checkpoint_.head));
}

void Journal::write_store() {
  put_head();
  if (store_ != nullptr) store_->save(std::exchange(unwritten_to_store_, {}));
}

Ticket Journal::write() {
  Topic& topic = topics_.open(topic_, Cluster::Purpose::checkpoint);
  // The store goes first, since it refuses an owner that has been replaced. But a new epoch must
  // reach the topic before it, or a start without the store could choose a lower one.
  const std::optional<Entries> announcement = std::exchange(announcement_, std::nullopt);
  if (announcement) {
    store_->save(*announcement);
    put_head();
  } else {
    write_store();
  }
  for (const auto& [name, value] : std::exchange(unwritten_to_topic_, {})) {
    outbox_.send(topic, {0, name, value, {}});
  }
  has_unwritten_topics_ = false;
  if (sink_.transactional()) outbox_.commit();
  if (announcement) {
    outbox_.drain();
    write_store();
  }
  return outbox_.ledger().next_ticket();
}

void Journal::write_and_wait() {
  write();
  outbox_.drain();
}

}  // namespace pgsluice
