// How a matrix is cut up: into panels of columns, blocks of rows, and a share for each thread.
#pragma once

#include "dense.hpp"

namespace eigenmlp {

// One thread's share of a job: number `index` of `count`.
struct Share {
  int index = 0, count = 1;

  Index begin(Index total) const { return count == 1 ? 0 : total * index / count; }
  Index end(Index total) const { return count == 1 ? total : total * (index + 1) / count; }
};

struct Panel {
  Index column;  // the first
  Index vectors;
  Index width;  // in values, padding included
};

// Panels of `usual` vectors, and a last one of at most kWidestPanel that holds any padding.
template <class T, class F>
EIGENMLP_INLINE void for_each_panel(Index columns, Index usual, F f) {
  const bool ragged = columns % kLanes<T> != 0;
  for (Index first = 0, left = vectors_for<T>(columns); left > 0;) {
    const Index vectors = left <= tuning::kWidestPanel ? left : std::min(usual, left - ragged);
    f(Panel{first * kLanes<T>, vectors, vectors * kLanes<T>});
    first += vectors;
    left -= vectors;
  }
}

// Calls f(first, count) for blocks of at most `most` terms of a sum, alike and of whole vectors.
template <class T, class F>
EIGENMLP_INLINE void for_each_block(Index total, Index most, F f) {
  const Index size = total <= most ? total : padded<T>(ceil_div(total, ceil_div(total, most)));
  for (Index first = 0; first < total; first += size) f(first, std::min(size, total - first));
}

// The height of as few blocks of at most `most` rows as will do, alike and of whole tiles.
inline Index even_block_rows(Index total, Index most) {
  if (total <= most) return total;
  return std::min(most, round_up(ceil_div(total, ceil_div(total, most)), tuning::kWholeTiles));
}

// Calls f(panel, row, end) on one share of a rows × columns matrix. A share is a run of panels, so
// a thread keeps to the same weights in every pass; a panel on a border is cut between rows.
template <class T, class F>
EIGENMLP_INLINE void for_each_in_share(Index rows, Index columns, Share share, F f,
                                       Index usual = tuning::kPanelVectors) {
  const Index total = rows * padded<T>(columns), low = share.begin(total), high = share.end(total);
  for_each_panel<T>(columns, usual, [&](Panel panel) __attribute__((always_inline)) {
    const auto row_at = [&](Index border) {
      const Index inside = border - panel.column * rows;
      if (inside <= 0) return Index{0};
      return inside >= rows * panel.width ? rows : (inside + panel.width / 2) / panel.width;
    };
    const bool whole = share.count == 1;
    const Index row = whole ? 0 : row_at(low), end = whole ? rows : row_at(high);
    if (row < end) f(panel, row, end);
  });
}

// Copies `rows` rows of `columns` values into a panel, padded with zeros.
template <class T>
EIGENMLP_FLATTEN void copy_to_panel(Matrix<const T> from, Index rows, Index columns, Panel panel,
                                    T* to) {
  const Index tail = std::min(columns - (panel.width - kLanes<T>), kLanes<T>);
  with_constant_width(panel.vectors, [&](auto vectors) {
    constexpr Index kLast = (vectors - 1) * kLanes<T>;
    for (Index row = 0; row < rows; ++row, to += vectors * kLanes<T>) {
      EIGENMLP_UNROLL
      for (Index j = 0; j < kLast; j += kLanes<T>) {
        store(to + j, load(from.at(row, j)));
      }
      store(to + kLast, load_first(from.at(row, kLast), tail));
    }
  });
}

// The reverse, which writes nothing past the `columns` values of a row.
template <class T>
EIGENMLP_FLATTEN void copy_from_panel(const T* from, Index rows, Index columns, Panel panel,
                                      Matrix<T> to) {
  if (columns < kLanes<T>) {
    for (Index j = 0; j < columns; ++j) {
      for (Index row = 0; row < rows; ++row) *to.at(row, j) = from[row * kLanes<T> + j];
    }
    return;
  }
  const Index tail = std::min(columns, panel.width) - kLanes<T>;  // may overlap the vector before
  with_constant_width(panel.vectors, [&](auto vectors) {
    constexpr Index kLast = (vectors - 1) * kLanes<T>;
    for (Index row = 0; row < rows; ++row, from += vectors * kLanes<T>) {
      EIGENMLP_UNROLL
      for (Index j = 0; j < kLast; j += kLanes<T>) {
        store(to.at(row, j), load(from + j));
      }
      store(to.at(row, tail), load(from + tail));
    }
  });
}

}  // namespace eigenmlp
