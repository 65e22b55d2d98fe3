// The checkpoint, and its copies in the store and in the checkpoint topic.
//
// The topic is written in both modes, and the slot is confirmed only up to what it holds. So when
// the store has lost data, or the mode has changed, Kafka alone can rule out a gap.
#pragma once

#include <string>

#include "checkpoint/store.h"
#include "pipeline/outbox.h"

namespace pgsluice {

// How long a dead producer's last requests are taken to be on their way through the broker.
inline constexpr Milliseconds late_write_time{500};

// `whole` is false if an open transaction hid the topic's end.
Entries read_checkpoint_topic(Cluster& cluster, const std::string& topic,
                              Cluster::OpenTransaction open, bool& whole);

class Journal {
 public:
  // `store` is null with Kafka transactions.
  Journal(std::string topic, Store* store, Cluster& cluster, Sink& sink, Topics& topics,
          Outbox& outbox, Clock& clock);

  // Locks out the previous owner, and takes the later of the two copies. False if there is none.
  bool load();

  CheckpointHead& head() { return checkpoint_.head; }
  const Checkpoint& checkpoint() const { return checkpoint_; }
  void set_read_from(const std::string& topic, const std::vector<int64_t>& offsets);
  const TableMemory& memory_of(const TableName& table);
  const TableMemory& memory_of(const Table& table);
  void remember(const TableName& table, const TableMemory& memory);
  void set_copy(const TableName& table, std::optional<Copy> copy);
  // Kafka may hold rows that lie past a copy's cursor.
  bool has_open_chunk() const { return !open_chunks_.empty(); }
  size_t unfinished_copies() const { return running_copies_.size() + pending_copies_.size(); }
  // A copy that has begun goes before those that wait.
  std::optional<TableName> next_copy() const;
  // A table's rows have gone to a topic that is new for it since the last write().
  bool has_unwritten_topics() const { return has_unwritten_topics_; }

  void write_store();
  // Writes the store and sends to the topic, which has it once the ledger passes the returned
  // ticket. With transactions it commits, so the topic has it on return.
  Ticket write();
  void write_and_wait();

 private:
  Entries read_topic();
  bool may_have_late_writes(const std::optional<Checkpoint>& in_topic,
                            const std::optional<Checkpoint>& in_store) const;
  void put(const Entry& entry);
  void put_head();
  void index_copy(const TableName& table, const std::optional<Copy>& copy);

  std::string topic_;
  Store* store_;
  Cluster& cluster_;
  Sink& sink_;
  Topics& topics_;
  Outbox& outbox_;
  Clock& clock_;
  Checkpoint checkpoint_;
  std::set<TableName> open_chunks_;
  std::set<TableName> running_copies_;
  std::set<TableName> pending_copies_;
  bool has_unwritten_topics_ = false;
  Entries unwritten_to_store_;
  Entries unwritten_to_topic_;
  // What the store is told before this owner's first write to the topic; empty after it.
  std::optional<Entries> announcement_;
};

}  // namespace pgsluice
