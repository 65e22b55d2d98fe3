// Decides when the checkpoint is written and when the slot is confirmed.
#pragma once

#include <optional>

#include "pipeline/session.h"

namespace pgsluice {

class Checkpointer {
 public:
  // Stores `start` as this owner's first checkpoint.
  Checkpointer(Session& session, const Mark& start);

  // Call it before a record goes to `topic`.
  void name(Topic& topic) {
    if (topic.read_from.empty() && !transactional_) [[unlikely]]
      add_topic(topic);
  }
  // Makes sure, after a pause, that no other shipper has taken over.
  void check_ownership();
  // Call it often, between changes. `idle` means that there is nothing to read.
  void tick(bool idle);
  // Returns once both copies cover all that has been sent.
  void catch_up();
  // What a copy needs around a chunk. A transaction holds both rows and cursor, and needs no wait.

  void write_ahead();
  void await_receipts();
  void note_chunk_sent() { update_head(); }
  // Until this is called the slot stays where it is, so a later start can check the replay too.
  void allow_confirming() { may_confirm_ = true; }

  // Consumers can read everything up to here.
  const Position& delivered() const {
    return (transactional_ ? committed_ : session_.outbox.ledger().safe()).position;
  }

  // How soon tick() may have work with nothing new read.
  Milliseconds patience() const;
  // Waits for all receipts and stores the result. False if that cannot be done in time.
  bool close(Milliseconds limit);
  void confirm_at_once();

 private:
  // When a copy was last written, and what it holds.
  struct Written {
    Mark mark;
    Instant at;
    uint64_t records = 0;
  };

  void add_topic(Topic& topic);
  void tick_with_store();
  void tick_with_transactions(bool idle);
  void refresh_topics();
  bool must_keep_offsets(const Mark& mark) const;
  Written update_head();
  void write();
  void write_and_wait();
  bool is_due(const Written& last, Milliseconds interval, uint64_t records) const;

  Session& session_;
  Clock& clock_;
  bool transactional_;
  Written store_;
  Written topic_;
  Mark committed_;
  std::optional<Ticket> topic_awaits_;
  Lsn durable_lsn_ = 0;
  bool may_confirm_ = false;
  bool urgent_ = false;
  Instant refreshed_at_;
  Milliseconds commit_interval_;
  Milliseconds idle_interval_;
};

}  // namespace pgsluice
