// The first layer's two products when its input is sparse.
#pragma once

#include <vector>

#include "cuts.hpp"

namespace eigenmlp {

// A few rows of a sparse matrix: row i is entries [starts[i], starts[i + 1]).
template <class T>
struct SparseRows {
  std::vector<Index> starts, columns;
  std::vector<T> values;

  void make_room(Index entries) {
    if (Index(values.size()) >= entries) return;
    values.resize(2 * entries);
    columns.resize(2 * entries);
  }
};

// Rows [row, end) of c = finish(start + x·b). Only `columns` values of b's rows may be read.
template <class T>
EIGENMLP_FLATTEN void multiply_sparse(const SparseRows<T>& x, const Product<T>& p, Panel panel,
                                      Index columns, Index row, Index end) {
  const Index last = panel.width - kLanes<T>, tail = std::min(columns - last, kLanes<T>);
  with_constant_width(panel.vectors, [&](auto vectors) {
    Tile<T, 1, vectors> tile;
    const auto read = [&](const T* from, Index j) {
      return j < (vectors - 1) * kLanes<T> ? load(from + j) : load_first(from + j, tail);
    };
    for (Index i = row; i < end; ++i) {
      tile.each([&](Vec<T>& z, int, Index j) { z = read(p.start.data, j); });
      for (Index k = x.starts[i]; k < x.starts[i + 1]; ++k) {
        const Vec<T> value = splat(x.values[k]);
        const T* b = p.b.at(x.columns[k]);
        tile.each([&](Vec<T>& z, int, Index j) { z = multiply_add(value, read(b, j), z); });
      }
      tile.finish(p, i);
    }
  });
}

// Adds [1 x]ᵀ·delta to one packed panel of the gradient.
template <class T>
EIGENMLP_FLATTEN void add_sparse_gradient(const SparseRows<T>& x, Matrix<const T> delta,
                                          Panel panel, T* gradient) {
  with_constant_width(panel.vectors, [&](auto vectors) {
    Tile<T, 1, vectors> tile;
    const auto add = [&](Index row, Vec<T> value) {
      T* to = gradient + row * vectors * kLanes<T>;
      tile.each(
          [&](Vec<T>& d, int, Index j) { store(to + j, multiply_add(value, d, load(to + j))); });
    };
    for (Index i = 0; i + 1 < Index(x.starts.size()); ++i) {
      tile.each([&](Vec<T>& d, int, Index j) { d = load(delta.at(i, j)); });
      add(0, splat(T(1)));
      for (Index k = x.starts[i]; k < x.starts[i + 1]; ++k) {
        add(1 + x.columns[k], splat(x.values[k]));
      }
    }
  });
}

}  // namespace eigenmlp
