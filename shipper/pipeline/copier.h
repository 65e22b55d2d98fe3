// Copies tables, one chunk at a time, between the stream's changes.
//
// A chunk is sent only if its read saw every transaction on the table that the stream has handled,
// and the stream waits while it is sent. So a copied row never follows a newer change.
#pragma once

#include <memory>
#include <vector>

#include "pipeline/copy_pace.h"
#include "pipeline/copy_plan.h"
#include "pipeline/courier.h"

namespace pgsluice {

class Copier {
 public:
  Copier(Session& session, Checkpointer& checkpointer, Courier& courier, Tables& tables);

  // Takes requests and notices new tables. step() does so too.
  void tend() { plan_.tend(); }
  // Sends at most one chunk. True if another could follow at once.
  bool step();
  bool is_copying() const { return job_ != nullptr; }
  std::optional<CopyProgress> progress() const;

  // Call it for each change of the stream. True if a copy has, or will have, its effect.
  bool covers(const Change& change);

 private:
  struct Job {
    TableName name;
    const TableMemory& memory;
    CopyPace pace;
    // Transactions that wrote to the table, and that no read has seen yet.
    std::vector<uint32_t> unseen{};
    std::optional<Visibility> open_read{};  // Of a table with no key.
    bool requested = false;
    bool changed = false;    // The stream has had a change to the table since the last chunk.
    bool contended = false;  // A change has spoilt a chunk, so the stream must wait for the next.
    std::optional<Instant> blocked_since{};
    // The checkpoint's entry as this job last left it.
    std::optional<Copy> copy{};
  };

  bool begin_job();
  void request(const Copy& copy);
  std::unique_ptr<Chunk> take(Milliseconds wait);
  void consider(const Chunk& chunk);
  void note_blocked();
  void send(const Chunk& chunk);
  void send_rows(const Chunk& chunk, Copy& copy);
  void store(const std::optional<Copy>& copy);
  void end_job();

  Session& session_;
  Clock& clock_;
  Checkpointer& checkpointer_;
  Courier& courier_;
  Tables& tables_;
  CopyPlan plan_;
  std::unique_ptr<Job> job_;
  Instant retry_at_;
  uint64_t copies_started_ = 0;
};

}  // namespace pgsluice
