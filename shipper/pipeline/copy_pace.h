// How large one table's chunks are and how soon they follow each other, and its progress report.
#pragma once

#include <string>

#include "base/clock.h"
#include "config/config.h"

namespace pgsluice {

class CopyPace {
 public:
  CopyPace(const SnapshotConfig& config, std::string table, uint64_t rows_done,
           uint64_t estimated_rows, Instant now);
  CopyPace(const CopyPace&) = delete;
  CopyPace& operator=(const CopyPace&) = delete;
  ~CopyPace();

  size_t chunk_rows() const;
  bool allows_chunk(Instant now) const { return now >= next_chunk_at_; }
  void wait_until(Instant time) { next_chunk_at_ = time; }

  void note_read(size_t rows, size_t bytes, Instant now);
  void note_sent(size_t rows, Instant began, Instant now);

 private:
  const SnapshotConfig& config_;
  std::string table_;
  uint64_t rows_before_;
  uint64_t rows_ = 0;
  uint64_t estimated_rows_;
  Instant started_at_;
  Instant next_chunk_at_;
  double rows_by_size_ = 64;
  double rows_by_time_;
};

}  // namespace pgsluice
