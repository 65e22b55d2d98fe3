// Takes one change all the way to the outbox, or to the dead-letter topic.
#pragma once

#include "pipeline/checkpointer.h"
#include "pipeline/composer.h"
#include "pipeline/notices.h"
#include "transform/column_rules.h"

namespace pgsluice {

// "table public.t at position ...", for messages.
std::string describe(const Change& change);

class Courier {
 public:
  // `script` may be null.
  Courier(Session& session, Checkpointer& checkpointer, Script* script);

  void set_time(WallTime now) { encoder_->set_time(now); }
  // Throws, with nothing of the change sent, if it cannot be delivered.
  void deliver(const Change& change, EventOrder order = {});
  void deliver(const TransactionTally& tally, const Position& position);
  void deliver_heartbeat();
  uint64_t events_in(const Change& change);

 private:
  void compose(const Change& change, EventOrder order);
  void count(const Change& change);
  void send();

  Session& session_;
  Checkpointer& checkpointer_;
  Counters& counters_;
  std::unique_ptr<Encoder> encoder_;
  ColumnRules column_rules_;
  Drafts drafts_;
  Composer composer_;
  Notices notices_;
};

}  // namespace pgsluice
