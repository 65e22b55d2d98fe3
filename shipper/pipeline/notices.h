// The records that are about changes: descriptions, dead letters, transactions and heartbeats.
#pragma once

#include "pipeline/drafts.h"
#include "pipeline/router.h"

namespace pgsluice {

// Each call adds to the drafts.
class Notices {
 public:
  Notices(Session& session, Encoder& encoder, Drafts& drafts, Router& router)
      : session_(session),
        config_(session.environment.config),
        encoder_(encoder),
        drafts_(drafts),
        router_(router) {}

  // False, with nothing added, if the schema topic has this shape already.
  bool add_description(const Change& change);
  // Call it once that record has been sent.
  void remember_description(const Change& change);

  void add_dead_letter(const Change& change, const Error& cause);
  void add_transaction(const TransactionTally& tally, const Position& position);
  void add_heartbeat();

 private:
  void add(Topic& topic, const Encoded& encoded, const Identity* identity);
  void add_about(const Change& change, Topic& topic, const Encoded& encoded, Output output);

  Session& session_;
  const Config& config_;
  Encoder& encoder_;
  Drafts& drafts_;
  Router& router_;
  std::string shape_;
};

}  // namespace pgsluice
