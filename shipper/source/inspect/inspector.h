// The slot and its publication, for commands that do not stream. It asks nothing of the server's
// settings, so that it works when a stream would not.
#pragma once

#include <optional>

#include "model/server.h"
#include "model/slot_usage.h"
#include "source/pgoutput/publication.h"

namespace pgsluice {

class Inspector {
 public:
  // Connects. `config` must outlive it.
  explicit Inspector(const Config& config);

  Reconnecting& sql() { return sql_; }
  // On a replication connection, which it opens and closes.
  Server identify();
  // Throws a configuration Error if it has another plugin or database.
  std::optional<Slot> slot();
  // That of the slot, once slot() has found it. Otherwise the configured one.
  Plugin plugin() const { return plugin_; }
  std::optional<SlotUsage> usage();
  void drop_slot();

  Publication& publication() { return publication_; }

 private:
  const Config& config_;
  Reconnecting sql_;
  Plugin plugin_;
  TableFilter filter_;
  Publication publication_;
};

}  // namespace pgsluice
