// How a layer's columns are cut into panels, shared among threads, and stored while training.
#pragma once

#include "dense.hpp"

namespace eigenmlp {

// Part `index` of `count`: one thread's share of a job.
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
    const Index vectors = left <= kWidestPanel ? left : std::min(usual, left - ragged);
    f(Panel{first * kLanes<T>, vectors, vectors * kLanes<T>});
    first += vectors;
    left -= vectors;
  }
}

// Calls f(panel, row, end) on one share of a rows × columns matrix. A share is a run of panels, so
// a thread keeps to the same weights in every pass; a panel on a border is cut between rows.
template <class T, class F>
EIGENMLP_INLINE void for_each_piece(Index rows, Index columns, Share share, F f,
                                    Index usual = kPanelVectors) {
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

}  // namespace eigenmlp
