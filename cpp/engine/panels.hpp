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
  Index column;   // the first
  Index vectors;  // 1 to kWidestPanel
  Index width;    // in values, padding included
};

template <class T, class F>
EIGENMLP_INLINE void for_each_panel(Index columns, F f) {
  for (Index first = 0, left = vectors_for<T>(columns); left > 0;) {
    const Index vectors = left <= kWidestPanel ? left : kPanelVectors;
    f(Panel{first * kLanes<T>, vectors, vectors * kLanes<T>});
    first += vectors;
    left -= vectors;
  }
}

// Calls f(panel, row, end) on one share of a rows × columns matrix. A share is a run of panels, so
// a thread keeps to the same weights in every pass; a panel on a border is cut between rows.
template <class T, class F>
EIGENMLP_INLINE void for_each_piece(Index rows, Index columns, Share share, F f) {
  const Index total = rows * padded<T>(columns), low = share.begin(total), high = share.end(total);
  for_each_panel<T>(columns, [&](Panel panel) {
    const auto row_at = [&](Index border) {
      const Index inside = border - panel.column * rows;
      if (inside <= 0) return Index{0};
      return inside >= rows * panel.width ? rows : (inside + panel.width / 2) / panel.width;
    };
    const Index row = row_at(low), end = row_at(high);
    if (row < end) f(panel, row, end);
  });
}

// Copies `rows` rows of `columns` values into a panel, padded with zeros.
template <class T>
void copy_to_panel(Matrix<const T> from, Index rows, Index columns, Panel panel, T* to) {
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

// One layer's parameters as Python holds them.
template <class T>
struct Layer {
  Index fan_in, fan_out;
  T* coef;       // fan_in × fan_out, row-major
  T* intercept;  // fan_out

  // Packed, they lie panel after panel, each with its intercepts as row 0 and then its weights.
  Index packed_size() const { return round_up(panel_start(padded<T>(fan_out)), kLineValues<T>); }
  Index panel_start(Index column) const { return column * (1 + fan_in); }

  void pack(T* packed) const {
    for_each_panel<T>(fan_out, [&](Panel panel) {
      T* to = packed + panel_start(panel.column);
      const Index columns = fan_out - panel.column;
      copy_to_panel<T>({intercept + panel.column, 0}, 1, columns, panel, to);
      copy_to_panel<T>({coef + panel.column, fan_out}, fan_in, columns, panel, to + panel.width);
    });
  }

  void unpack(const T* packed) const {
    for_each_panel<T>(fan_out, [&](Panel panel) {
      const T* from = packed + panel_start(panel.column);
      const Index columns = std::min(panel.width, fan_out - panel.column);
      for (Index row = -1; row < fan_in; ++row, from += panel.width) {
        T* to = (row < 0 ? intercept : coef + row * fan_out) + panel.column;
        Index j = 0;
        for (; j + kLanes<T> <= columns; j += kLanes<T>) store(to + j, load(from + j));
        if (j < columns) std::copy(from + j, from + columns, to + j);
      }
    });
  }
};

}  // namespace eigenmlp
