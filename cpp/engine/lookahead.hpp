// Asks for the bytes that will be gathered next, a few lines with each tile of a product. They then
// come from memory while the arithmetic goes on.
#pragma once

#include "tuning.hpp"

namespace eigenmlp {

struct Lookahead {
  const char* from = nullptr;
  Index bytes = 0;

  EIGENMLP_INLINE void fetch() {
    const Index now = std::min(bytes, tuning::kLinesWithATile * kCacheLine);
    for (Index offset = 0; offset < now; offset += kCacheLine)
      __builtin_prefetch(from + offset, 0, 2);
    from += now;
    bytes -= now;
  }
};

}  // namespace eigenmlp
