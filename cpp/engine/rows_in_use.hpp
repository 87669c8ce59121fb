// The rows of W that a batch names, where it names few of very many.
#pragma once

#include <vector>

#include "simd.hpp"

namespace eigenmlp {

class RowsInUse {
 public:
  // For rows below `bound`.
  explicit RowsInUse(Index bound) : places_(bound) {}

  // Each once, in the order of first use.
  const std::vector<std::uint32_t>& rows() const { return rows_; }
  Index place(Index row) const { return places_[row] - 1; }

  void clear() {
    for (Index row : rows_) places_[row] = 0;
    rows_.clear();
  }

  // A row is written first and counted only if it is new, which spares a branch that cannot be
  // foreseen.
  template <class Number>
  void add(const Number* rows, Index count) {
    auto size = std::uint32_t(rows_.size());
    rows_.resize(size + count);
    for (Index k = 0; k < count; ++k) {
      const std::uint32_t known = places_[rows[k]];
      rows_[size] = std::uint32_t(rows[k]);
      size += known == 0;
      places_[rows[k]] = known | (size & -std::uint32_t(known == 0));
    }
    rows_.resize(size);
  }

 private:
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint32_t> places_;  // by row: from 1 on, or 0 if it is not in use
};

}  // namespace eigenmlp
