// What the shipper must remember between runs. docs/formats.md has the stored form.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/change.h"
#include "model/copy.h"
#include "model/identity.h"

namespace pgsluice {

// A point in the stream.
struct Mark {
  Position position;
  // The last transaction at or before it. A restored database cannot send the same one again.
  // With xid 0 it only says that there was none after its LSN.
  Commit witness;

  static Mark starting_at(Lsn lsn) { return {Position::progress(lsn), {lsn - 1, 0, 0}}; }
  friend bool operator==(const Mark&, const Mark&) = default;
};

struct CheckpointHead {
  SourceId source;
  uint32_t timeline = 0;
  bool from_standby = false;  // A standby can change timeline while it is being read.
  uint64_t epoch = 0;         // Rises with each owner, so a late write of an earlier one loses.
  std::optional<Mark> mark;   // Every record up to here is in Kafka. Empty while making the slot.
  bool read_back = false;     // Kafka may hold records past the mark.
  bool transactional = false;
  bool diverged = false;          // The server contradicted the witness.
  std::optional<Position> stuck;  // The change that stopped the stream.
  std::optional<Position> skip;   // The change that the operator gave up.
  // From the last survey of the tables: the newest OID, and a digest of the patterns.
  uint32_t newest_oid = 0;
  std::string table_filter{};

  friend bool operator==(const CheckpointHead&, const CheckpointHead&) = default;
};

// For each topic, an offset for each partition.
using Offsets = std::map<std::string, std::vector<int64_t>>;

struct TableMemory {
  std::set<std::string> topics;  // Where its rows have gone, which its truncates must reach.
  std::string shape;             // The description last sent to the schema topic, as a digest.
  Position shape_position;
  std::optional<Copy> copy{};

  friend bool operator==(const TableMemory&, const TableMemory&) = default;
};

struct Checkpoint {
  CheckpointHead head;
  // Records past the mark lie at or after these offsets, or anywhere in a partition added since.
  // A topic with no offsets holds none.
  Offsets read_from;
  std::map<TableName, TableMemory> tables;

  friend bool operator==(const Checkpoint&, const Checkpoint&) = default;
};

}  // namespace pgsluice
