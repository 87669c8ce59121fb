// Where numbers lie among knots: the positions that a lookup layer takes.
#pragma once

#include <algorithm>

#include "simd.hpp"

namespace eigenmlp {

// Knot k is at position k, and the ends hold beyond them. There are two or more, rising.
// Several searches go in step, and none branches, since a table's values come in no order.
template <class T>
EIGENMLP_FLATTEN void locate(const T* knots, Index knot_count, const T* values, Index count,
                             T* out) {
  constexpr Index kInStep = 8;
  for (Index first = 0; first < count; first += kInStep) {
    T x[kInStep] = {};
    std::int32_t below[kInStep] = {};
    const Index real = std::min(kInStep, count - first);
    std::copy_n(values + first, real, x);
    for (auto span = std::int32_t(knot_count - 1); span > 1; span -= span / 2) {
      const std::int32_t half = span / 2;
      EIGENMLP_UNROLL
      for (Index i = 0; i < kInStep; ++i) below[i] += half & -(knots[below[i] + half] <= x[i]);
    }
    for (Index i = 0; i < real; ++i) {
      const T low = knots[below[i]], fraction = (x[i] - low) / (knots[below[i] + 1] - low);
      out[first + i] = T(below[i]) + std::min(std::max(fraction, T(0)), T(1));
    }
  }
}

}  // namespace eigenmlp
