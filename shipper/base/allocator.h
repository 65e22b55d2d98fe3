// Settings of the C library's allocator that suit a long run of many small records.
#pragma once

#include <malloc.h>

#include <cstddef>

namespace pgsluice {

// After tune_allocator(), a block of this size or more returns to the kernel when it is freed.
inline constexpr size_t mapped_block_bytes = size_t{8} << 20U;

// librdkafka makes four allocations for each record, and large ones for each request.
inline void tune_allocator() {
#ifdef __GLIBC__
  // Without fast bins, freed records merge at once, and the next ones lie side by side in memory.
  mallopt(M_MXFAST, 0);
  // Requests' buffers would go back to the kernel, and be faulted in again.
  mallopt(M_MMAP_THRESHOLD, mapped_block_bytes);
  mallopt(M_TRIM_THRESHOLD, 2 * mapped_block_bytes);
#endif
}

}  // namespace pgsluice
