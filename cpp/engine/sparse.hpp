// A layer's two products when its input is sparse.
#pragma once

#include <vector>

#include "cuts.hpp"

namespace eigenmlp {

// A few rows of a sparse matrix: row i is entries [starts[i], starts[i + 1]).
template <class T, class Number = Index>
struct SparseRows {
  std::vector<Index> starts;
  std::vector<Number> columns;
  std::vector<T> values;

  void make_room(Index entries) {
    if (Index(values.size()) >= entries) return;
    values.resize(2 * entries);
    columns.resize(2 * entries);
  }
};

// Entries [begin, end) of one sparse row.
template <class T, class Number>
struct Terms {
  const Number* columns;
  const T* values;
  Index begin, end;
};

// Rows [row, end) of c = finish(start + x·b), where terms_of(i) is row i of x. Only `columns`
// values of b's rows may be read. Unless the terms are to be summed in order, even and odd ones
// have sums of their own, so that neither waits for the other.
template <bool InOrder, int Widest, class T, class TermsOf>
EIGENMLP_INLINE void multiply_terms(TermsOf terms_of, const Product<T>& p, Panel panel,
                                    Index columns, Index row, Index end) {
  const Index tail = columns - (panel.width - kLanes<T>);
  const Matrix<const T> b = p.b;
  const auto run = [&](auto vectors, auto read_last) {
    const auto read = [&](const T* from, Index j) {
      return j < (vectors - 1) * kLanes<T> ? load(from + j) : read_last(from + j);
    };
    for (Index i = row; i < end; ++i) {
      const auto x = terms_of(i);
      Tile<T, 1, vectors> even, odd{};
      const auto add = [&](auto& tile, Index k) {
        const Vec<T> value = splat(x.values[k]);
        const T* from = b.at(x.columns[k]);
        tile.each([&](Vec<T>& z, int, Index j) { z = multiply_add(value, read(from, j), z); });
      };
      even.each([&](Vec<T>& z, int, Index j) { z = read(p.start.at(i), j); });
      Index k = x.begin;
      if constexpr (InOrder) {
        for (; k < x.end; ++k) add(even, k);
      } else {
        for (; k + 1 < x.end; k += 2) add(even, k), add(odd, k + 1);
        if (k < x.end) add(even, k);
        even.each([&](Vec<T>& z, int, Index j) { z += odd.sums[0][j / kLanes<T>]; });
      }
      even.finish(p, i);
    }
  };
  with_constant_width<Widest>(panel.vectors, [&](auto vectors) {
    if constexpr (vectors <= tuning::kWidestPanel) {  // a wider one holds no padding
      if (tail < kLanes<T>) return run(vectors, [=](const T* at) { return load_first(at, tail); });
    }
    run(vectors, [](const T* at) { return load(at); });
  });
}

template <class T, class Number>
EIGENMLP_FLATTEN void multiply_sparse(const SparseRows<T, Number>& x, const Product<T>& p,
                                      Panel panel, Index columns, Index row, Index end) {
  const Number* numbers = x.columns.data();
  const T* values = x.values.data();
  const auto terms_of = [&](Index i) {
    return Terms<T, Number>{numbers, values, x.starts[i], x.starts[i + 1]};
  };
  multiply_terms<false, tuning::kWidestPanel>(terms_of, p, panel, columns, row, end);
}

// Adds xᵀ·delta to one packed panel of the gradient, or with the intercepts [1 x]ᵀ·delta. Entry k
// of x goes to the row numbers[k].
template <bool Intercepts, class T, class Number>
EIGENMLP_FLATTEN void add_sparse_gradient(const SparseRows<T, Number>& x, const Number* numbers,
                                          Matrix<const T> delta, Panel panel, T* gradient) {
  const T* values = x.values.data();
  with_constant_width(panel.vectors, [&](auto vectors) {
    Tile<T, 1, vectors> tile;
    const auto add = [&](Index row, Vec<T> value) {
      T* to = gradient + row * vectors * kLanes<T>;
      tile.each(
          [&](Vec<T>& d, int, Index j) { store(to + j, multiply_add(value, d, load(to + j))); });
    };
    for (Index i = 0; i + 1 < Index(x.starts.size()); ++i) {
      tile.each([&](Vec<T>& d, int, Index j) { d = load(delta.at(i, j)); });
      if constexpr (Intercepts) add(0, splat(T(1)));
      for (Index k = x.starts[i], end = x.starts[i + 1]; k < end; ++k) {
        add(1 + Index(numbers[k]), splat(values[k]));
      }
    }
  });
}

}  // namespace eigenmlp
