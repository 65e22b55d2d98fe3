#include "pipeline/copy_pace.h"

#include <algorithm>
#include <utility>

#include "base/log.h"

namespace pgsluice {
namespace {

using Seconds = std::chrono::duration<double>;

// Two chunks are in memory at a time, and the stream waits while one is sent.
constexpr double chunk_bytes = 3 << 20;
constexpr double chunk_seconds = 0.25;
constexpr double max_growth = 8;

}  // namespace

CopyPace::CopyPace(const SnapshotConfig& config, std::string table, uint64_t rows_done,
                   uint64_t estimated_rows, Instant now)
    : config_(config),
      table_(std::move(table)),
      rows_before_(rows_done),
      estimated_rows_(estimated_rows),
      started_at_(now),
      next_chunk_at_(now),
      rows_by_time_(static_cast<double>(config.max_chunk_rows)) {}

CopyPace::~CopyPace() { log::end_progress(); }

size_t CopyPace::chunk_rows() const {
  double rows =
      std::min({rows_by_size_, rows_by_time_, static_cast<double>(config_.max_chunk_rows)});
  if (config_.max_rows_per_second > 0)
    rows = std::min(rows, static_cast<double>(config_.max_rows_per_second) * chunk_seconds);
  return static_cast<size_t>(std::max(rows, 1.0));
}

void CopyPace::note_read(size_t rows, size_t bytes, Instant now) {
  if (rows == 0) return;
  const auto count = static_cast<double>(rows);
  rows_by_size_ = std::min(chunk_bytes / static_cast<double>(bytes) * count,
                           std::max(count * max_growth, rows_by_size_));
  if (config_.max_rows_per_second == 0) return;
  const Seconds pause(count / static_cast<double>(config_.max_rows_per_second));
  next_chunk_at_ = now + std::chrono::duration_cast<Instant::duration>(pause);
}

void CopyPace::note_sent(size_t rows, Instant began, Instant now) {
  rows_ += rows;
  // A short time says more about round trips than about rows.
  const double took = Seconds(now - began).count();
  rows_by_time_ = took > chunk_seconds
                      ? std::max(static_cast<double>(rows) * chunk_seconds / took, 16.0)
                      : std::min(rows_by_time_ * 2, static_cast<double>(config_.max_chunk_rows));

  const auto done = static_cast<double>(rows_before_ + rows_);
  const double total = std::max(static_cast<double>(estimated_rows_), done + 1);
  const double rate =
      static_cast<double>(rows_ + 1) / std::max(Seconds(now - started_at_).count(), 0.001);
  const auto left = static_cast<uint64_t>((total - done) / rate);
  log::progress(
      table_, done / total,
      fmt::format("{:.0f} rows, {:.0f} rows/s, {}:{:02} left", done, rate, left / 60, left % 60));
}

}  // namespace pgsluice
