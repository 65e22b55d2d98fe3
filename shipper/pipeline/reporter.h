// Keeps the status board up to date while a session streams, and times deliveries.
#pragma once

#include <deque>

#include "pipeline/copier.h"

namespace pgsluice {

class Reporter {
 public:
  Reporter(Session& session, const Checkpointer& checkpointer, const std::optional<Copier>& copier);
  Reporter(const Reporter&) = delete;
  Reporter& operator=(const Reporter&) = delete;
  ~Reporter();

  void note_batch(const Batch& batch);
  // The change is about to be sent.
  void note_change(const Change& change);
  // Call it often.
  void tick();

 private:
  // Changes that were committed at nearly the same time.
  struct Group {
    Position last;
    int64_t commit_us = 0;
    uint64_t changes = 0;
  };

  void time_deliveries();
  void publish(Instant now);

  Session& session_;
  const Environment& environment_;
  const Checkpointer& checkpointer_;
  const std::optional<Copier>& copier_;
  std::deque<Group> undelivered_;
  int64_t batch_us_ = 0;
  int64_t newest_commit_us_ = 0;
  bool caught_up_ = false;
  const Instant began_at_;
  Instant batch_at_;
  Instant published_at_;
};

}  // namespace pgsluice
