// What the pipeline knows about the PostgreSQL server and the slot.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "model/identity.h"

namespace pgsluice {

struct Server {
  SourceId source;
  std::string database;
  uint32_t timeline = 0;
  std::map<uint32_t, Lsn> forks;  // Where the server's history left each earlier timeline.
  Lsn wal_end = 0;
  bool standby = false;
};

struct Slot {
  Lsn confirmed = 0;
  bool active = false;
  bool invalidated = false;
};

}  // namespace pgsluice
