// Counting the checks that pass and fail.
#pragma once

#include <cstdio>
#include <string>

#include "reference.hpp"

namespace eigenmlp {

inline int passed = 0, failed = 0;

inline void expect(bool holds, const std::string& what) {
  ++(holds ? passed : failed);
  if (!holds) std::printf("FAILED: %s\n", what.c_str());
}

// The largest difference, or NaN if there is one.
template <class T>
double distance(const std::vector<T>& got, const Values& wanted) {
  double largest = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double difference = std::abs(got[i] - wanted.at(i));
    if (std::isnan(difference)) return NAN;
    largest = std::max(largest, difference);
  }
  return largest;
}

}  // namespace eigenmlp
