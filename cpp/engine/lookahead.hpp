// Asks for the rows that will be gathered next, a few with each tile of a product. They then come
// from memory while the arithmetic goes on.
#pragma once

#include "tuning.hpp"

namespace eigenmlp {

// Asks for the start of a row ahead of time. Inlined by force: GCC drops calls to a function that
// only prefetches.
EIGENMLP_INLINE void prefetch_bytes(const void* row, Index bytes) {
  const char* from = static_cast<const char*>(row);
  bytes = std::min(bytes, tuning::kLinesAhead * kCacheLine);
  for (Index offset = 0; offset < bytes; offset += kCacheLine)
    __builtin_prefetch(from + offset, 0, 2);
  if (bytes > 0) __builtin_prefetch(from + bytes - 1, 0, 2);
}

// Empty braces make one that fetches nothing.
struct Lookahead {
  const char* values;
  Index row_stride, row_bytes;
  const std::uint32_t* order;  // or null, for rows 0, 1, 2, ...
  Index next, end;             // places in the order
  Index rows_per_tile;

  EIGENMLP_INLINE void fetch() {
    for (const Index last = std::min(next + rows_per_tile, end); next < last; ++next) {
      prefetch_bytes(values + (order ? order[next] : next) * row_stride, row_bytes);
    }
  }
};

}  // namespace eigenmlp
