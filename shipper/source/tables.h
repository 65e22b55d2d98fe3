// Reading the tables themselves, beside the stream. A transient Error spoils only that one call.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/clock.h"
#include "model/change.h"
#include "model/copy.h"

namespace pgsluice {

struct IncludedTable {
  TableName name;
  uint32_t oid = 0;
  bool keyed = true;
  // If it has only ever had this name and storage, the stream has carried all of its rows since
  // it was made: then the lowest OID among it and its partitions. Otherwise 0.
  uint32_t streamed_since_oid = 0;
  uint64_t estimated_rows = 0;
  uint32_t joined_oid = 0;  // That of its place in a publication, before which it was not streamed.
  std::vector<uint32_t> attached{};  // The partitions that ATTACH has brought, in order.
};

struct Survey {
  std::vector<IncludedTable> tables;
  uint32_t newest_oid = 0;  // Of any table, included or not, or place in a publication.
  std::string filter;       // A digest of the patterns.
};

struct ChunkRequest {
  TableName name;
  Copy copy;
  size_t max_rows = 0;
  std::vector<uint32_t> must_see;  // Nothing is read unless these transactions are visible.
  bool continues = false;          // The open read of a table with no key goes on.
};

// Rows from one read. It owns all that they point to.
class Chunk {
 public:
  enum class Outcome : uint8_t {
    read,
    blocked,  // By a lock, or by a transaction that must be seen.
    gone,     // The table was dropped, renamed or excluded.
    reorder,  // Its key has changed, so the cursor means nothing.
  };

  struct CopiedRow {
    const Table* table = nullptr;
    Row row;
  };

  virtual ~Chunk() = default;
  virtual size_t size() const = 0;
  // It lasts until the next call of either of these.
  virtual CopiedRow row(size_t row) const = 0;
  virtual CopyCursor cursor_after(size_t row) const = 0;

  Outcome outcome = Outcome::read;
  std::optional<Visibility> visibility;
  Lsn wal_end = 0;  // Every transaction that it saw commits before this.
  bool keyed = true;
  bool passes_through = true;  // It ends at or after the request's `through`.
  bool last = false;
  size_t bytes = 0;
};

// Today's values for the unchanged ones of some changes.
struct Refills {
  // For each column, the bytes. Empty if the row or the column is gone, or NULL.
  using Values = std::vector<std::optional<std::string>>;

  std::optional<Visibility> visibility;
  Lsn wal_end = 0;
  std::vector<Values> values;  // For each change.
};

struct CopyRequest {
  std::string sender;
  std::string table;
  std::string where;
};

class Tables {
 public:
  virtual ~Tables() = default;

  // Whether the stream lacks a new table's rows until the next survey().
  virtual bool needs_surveys() const = 0;
  virtual Survey survey() = 0;
  // The open transactions on the table whose changes the stream may not bring from here on.
  virtual std::vector<uint32_t> writers(const Copy& copy) = 0;

  // One chunk at a time is read in the background.
  virtual void request(ChunkRequest request) = 0;
  // Null if it is not ready in time.
  virtual std::unique_ptr<Chunk> take(Milliseconds wait) = 0;
  // Drops the chunk that is being read, and any open read.
  virtual void abandon() = 0;

  // The changes are of one Table, and have their key.
  virtual Refills refill(std::span<const Change* const> changes) = 0;

  // From `pgsluice snapshot`.
  virtual std::optional<CopyRequest> take_request() = 0;
  // What is wrong with the condition, if anything.
  virtual std::string check_where(const TableName& table, const std::string& where) = 0;
  virtual void answer(const CopyRequest& request, const std::string& refusal) = 0;
};

}  // namespace pgsluice
