// The loop of one session: read a batch, send its records, move the checkpoint.
#pragma once

#include "base/stop.h"
#include "pipeline/continuity.h"
#include "pipeline/copier.h"
#include "pipeline/heartbeat.h"
#include "pipeline/refiller.h"
#include "pipeline/reporter.h"
#include "pipeline/transaction_counter.h"

namespace pgsluice {

class Stream {
 public:
  // The session has taken `slot`, and goes on after `start`. `script` may be null.
  Stream(Session& session, Script* script, const Slot& slot, const Mark& start);

  // Returns once stopped and drained. On an error it first saves what it can.
  void run(Stop& stop);

 private:
  void step();
  void handle(const Batch& batch);
  void pass_commits_before(Lsn lsn);
  void count_and_handle(const Change& change);
  void deliver_tally(const Position& position);
  void handle(const Change& change, EventOrder order);
  void deliver(const Change& change, EventOrder order);
  bool copy();
  void tick(bool idle);
  void advance_to(const Position& position);
  void require_same_history(bool same);
  void save_after_failure();

  Session& session_;
  Script* script_;
  Counters& counters_;
  Slot slot_;
  Mark mark_;  // Everything up to here has been sent.
  ReplayCheck replay_;
  Checkpointer checkpointer_;
  Courier courier_;
  Heartbeat heartbeat_;
  TransactionCounter transaction_;
  std::optional<Copier> copier_;
  std::optional<Refiller> refiller_;
  Reporter reporter_;
  Instant copy_turn_at_;
  bool caught_up_ = false;
  uint32_t changes_since_tick_ = 0;
};

}  // namespace pgsluice
