// Rows of a table as lookups: each names a few rows of W, and how much of each to add.
// python/eigenmlp/engine/lookups.py says what the fields mean.
#pragma once

#include <vector>

#include "simd.hpp"

namespace eigenmlp {

// The consecutive rows of W that one column of the values chooses among.
struct Run {
  Index column;
  Index first, count;  // rows of W
  Index stride;        // a position is the value over this
  bool ramps;          // a position may lie between two rows

  // Calls f(row, fraction) if the values name a row of W. The next row takes that fraction.
  template <class T, class F>
  EIGENMLP_INLINE void read(const T* values, F f) const {
    const T position = values[column] / T(stride);
    if (!(position >= 0 && position <= T(count - 1))) return;
    const auto below = std::int32_t(position);
    f(first + below, ramps ? position - T(below) : 0);
  }
};

// W's rows are, in order: one for each dense column, the runs, and one for each word.
template <class T>
struct Lookups {
  const T* values = nullptr;  // rows × width
  Index width = 0;
  std::vector<Index> dense;  // columns of the values
  std::vector<Run> runs;
  Index first_word = 0, words = 0;
  // Bag b is entries [bag_starts[b], bag_starts[b + 1]). Row i has bag i, or bag_of_row[i].
  const std::int32_t* bag_of_row = nullptr;
  const std::int64_t* bag_starts = nullptr;
  const std::int32_t* bag_words = nullptr;
  const T* bag_amounts = nullptr;
  Index bag_entries = 0;
  // For training, one of each for a row of W.
  const T *gains = nullptr, *means = nullptr;
};

}  // namespace eigenmlp
