// One attempt at the servers: the connections, and the order in which the slot is taken.
#pragma once

#include <memory>
#include <optional>

#include "encode/encoder.h"
#include "model/status.h"
#include "pipeline/journal.h"
#include "pipeline/read_back.h"
#include "source/source.h"

namespace pgsluice {

// Makes a new connection with each call, or throws.
class Connector {
 public:
  virtual ~Connector() = default;
  virtual std::unique_ptr<Source> source() = 0;
  virtual std::unique_ptr<Cluster> cluster() = 0;
  virtual std::unique_ptr<Store> store() = 0;  // Null with Kafka transactions.
  virtual std::unique_ptr<Sink> sink(const SourceId& source) = 0;
  virtual std::unique_ptr<Encoder> encoder(const Server& server, const Query& query) = 0;
};

// What outlives a session.
struct Environment {
  const Config& config;
  Connector& connector;
  Clock& clock;
  Counters& counters;
  StatusBoard& board;
};

class Session {
 public:
  enum class IfSlotIsActive { stand_by, refuse };

  Session(const Environment& environment, IfSlotIsActive if_active);

  // Creates the slot unless it exists or a checkpoint says that it once did.
  void create_slot_if_new();
  // Writes a checkpoint with no position, then creates the slot. The journal must be loaded.
  void create_slot();

  struct Taken {
    std::optional<Slot> slot;
    bool has_checkpoint = false;
  };
  // Takes the slot if it can be read, and then the checkpoint.
  Taken take();
  // Compares what take() found, and reads back. Returns where to go on from, or throws.
  Mark resume(const Taken& taken);
  // Sets the head to `mark` on this server.
  void place_head(const std::optional<Mark>& mark);

  // In this order, the producer is destroyed before the slot is given up.
  const Environment environment;
  const std::unique_ptr<Source> source;
  const std::unique_ptr<Cluster> cluster;
  const std::unique_ptr<Store> store;
  Server server;
  const std::unique_ptr<Sink> sink;
  Topics topics;
  Outbox outbox;
  Journal journal;
  ReadBack read_back;
  std::function<void()> while_waiting = [] {};  // For Kafka, or for a copy.

 private:
  Server identify_when_free(IfSlotIsActive if_active);
};

}  // namespace pgsluice
