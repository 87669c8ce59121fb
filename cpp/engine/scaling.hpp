// Standardised columns: standard = (raw − mean) / scale.
#pragma once

#include <vector>

#include "matrix.hpp"

namespace eigenmlp {

template <class T>
struct Scaling {
  const T *mean = nullptr, *scale = nullptr;  // one of each for a column; null for no scaling

  explicit operator bool() const { return mean; }

  // The columns whose mean is not 0, in order. Even one sparse row pays for this search, so it
  // passes over zeros many at a time.
  std::vector<Index> centred_columns(Index columns) const {
    constexpr Index kStep = 16 * kLanes<T>;
    std::vector<Index> found;
    for (Index first = 0; first < columns; first += kStep) {
      if (first + kStep <= columns) {
        Bits<T> any{};
        EIGENMLP_UNROLL
        for (Index j = 0; j < kStep; j += kLanes<T>) any |= Bits<T>(load(mean + first + j));
        if (!any_lane(any)) continue;
      }
      for (Index j = first; j < std::min(first + kStep, columns); ++j) {
        if (mean[j] != 0) found.push_back(j);
      }
    }
    return found;
  }
};

}  // namespace eigenmlp
