// Reads chunks on a connection of its own. One thread at a time may use it.
#pragma once

#include <atomic>
#include <deque>
#include <memory>

#include "source/snapshot/copied_chunk.h"

namespace pgsluice {

class ChunkReader {
 public:
  // Setting `cancelled` makes a read in progress throw.
  ChunkReader(const ConnectionParameters& server, Milliseconds timeout, const TableFilter& filter,
              const std::atomic<bool>& cancelled);

  // After it throws, make a new reader.
  std::unique_ptr<Chunk> read(const ChunkRequest& request);
  // The connection is in the middle of a COPY that will not be finished.
  bool spent() const { return spent_; }

 private:
  std::unique_ptr<CopiedChunk> new_chunk();
  Chunk::Outcome begin(const ChunkRequest& request, Chunk& chunk);
  Chunk::Outcome read_by_key(const ChunkRequest& request, CopiedChunk& chunk);
  std::unique_ptr<CopiedChunk> read_on(size_t max_rows);
  void start_copy(const std::string& select);
  // False once the COPY has ended.
  bool fill(CopiedChunk& chunk, size_t rows);

  Connection connection_;
  const TableFilter& filter_;
  std::weak_ptr<CopiedChunk::Spare> spare_;
  std::deque<CapturedTable> parts_;  // Those yet to be read in this transaction.
  std::shared_ptr<const CopyQuery> query_;
  std::unique_ptr<CopiedChunk> next_;  // Of a table with no key.
  bool in_copy_ = false;
  bool expects_header_ = false;
  bool spent_ = false;
};

}  // namespace pgsluice
