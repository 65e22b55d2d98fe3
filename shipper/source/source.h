// One connection's view of a replication slot. Any call may throw; then make a new Source.
#pragma once

#include <optional>

#include "base/clock.h"
#include "model/change.h"
#include "model/query.h"
#include "model/server.h"
#include "source/tables.h"

namespace pgsluice {

class Source {
 public:
  virtual ~Source() = default;

  virtual Server identify() = 0;
  // Where the WAL ends by now, or 0 to say nothing new since identify().
  virtual Lsn wal_end() { return 0; }
  virtual std::optional<Slot> slot() = 0;
  // Keeps other shippers from creating the slot at the same time.
  virtual void reserve_slot_name() = 0;
  virtual void create_slot() = 0;
  virtual void drop_slot() = 0;

  // Takes the slot, which is the lock between shippers, and holds it until destroyed. From here
  // on the source answers the server by itself, however long the caller is busy.
  virtual void start() = 0;
  // Lasts as long as the source. Null for one that has only a stream.
  virtual Tables* tables() { return nullptr; }
  // On an ordinary connection to the same server. Lasts as long as the source.
  virtual Query query() { return {}; }
  // Null if nothing came in time. The batch lasts until the next call.
  virtual const Batch* read(Milliseconds wait) = 0;
  // Throws if the slot is no longer held.
  virtual void check() = 0;
  // Whether the server has asked for a confirmation since the last call, as it does to shut down.
  virtual bool take_confirmation_request() = 0;
  // Lets the server discard every commit that starts before `lsn`. It never goes backwards.
  virtual void confirm(Lsn lsn, bool at_once) = 0;
  // Waits briefly for the server to take the last confirmation and release the slot.
  virtual void finish() = 0;
};

}  // namespace pgsluice
