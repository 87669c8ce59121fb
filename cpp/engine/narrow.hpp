// Products that put the terms of a sum across the lanes, or its rows: for a layer whose few outputs
// would leave most lanes empty, and for weights that are not worth transposing.
#pragma once

#include "layer.hpp"

namespace eigenmlp {

template <class T>
constexpr bool suits_dot_products(const Layer<T>& layer) {
  return layer.fan_out < kLanes<T> &&
         tuning::dots_pay(layer.fan_in, vectors_for<T>(layer.fan_in), layer.fan_out);
}

// Rows [row, end) of the product, whose panel has `columns` < kLanes. The rows of a must be
// contiguous and padded with finite values. `scratch` takes bᵀ.
template <class T>
EIGENMLP_FLATTEN void multiply_by_dots(const Product<T>& p, Index columns, Index row, Index end,
                                       T* scratch) {
  constexpr Index kSide = kLanes<T>;
  const Index depth = padded<T>(p.depth);
  if (columns >= tuning::kColumnsWorthASquare) {
    for (Index k = 0; k < depth; k += kSide)
      transpose(p.b.at(k), p.b.stride, p.depth - k, scratch + k, depth, columns);
  } else {
    for (Index j = 0; j < columns; ++j) {
      store(scratch + (j + 1) * depth - kSide, Vec<T>{});
      for (Index k = 0; k < p.depth; ++k) scratch[j * depth + k] = *p.b.at(k, j);
    }
  }

  for (; row < end; row += kSide) {
    const Index count = std::min(kSide, end - row);
    const T* a[kSide];
    EIGENMLP_UNROLL
    for (Index i = 0; i < kSide; ++i) a[i] = p.a + (row + std::min(i, count - 1)) * p.a_row_stride;
    Vec<T> dots[kSide], square[kSide];  // dots[j] holds column j, one row to a lane
    for (Index j = 0; j < columns; ++j) {
      Vec<T> sums[kSide] = {};
      for (Index k = 0; k < depth; k += kSide) {
        const Vec<T> b = load(scratch + j * depth + k);
        EIGENMLP_UNROLL
        for (Index i = 0; i < kSide; ++i) sums[i] = multiply_add(load(a[i] + k), b, sums[i]);
      }
      dots[j] = sum_each<T>(sums);
    }
    transpose(values_of<T>(dots), kSide, columns, values_of<T>(square), kSide);
    for (Index i = 0; i < count; ++i) {
      Tile<T, 1, 1> tile{{{square[i] + load_first(p.start.at(row + i), columns)}}};
      tile.finish(p, row + i);
    }
  }
}

// Rows [row, end) of c = finish(a·wᵀ), where w has `columns` rows, one for each column that counts.
// The rows of a must be contiguous.
template <class T>
EIGENMLP_FLATTEN void multiply_by_rows(Product<T> p, Matrix<const T> w, Index columns, Index row,
                                       Index end) {
  constexpr Index kSide = kLanes<T>;
  const Index last = padded<T>(p.depth) - kSide, tail = p.depth - last;
  for (Index column = 0; column < columns; column += kSide) {
    const T* b[kSide];
    EIGENMLP_UNROLL
    for (Index j = 0; j < kSide; ++j) b[j] = w.at(std::min(column + j, columns - 1));
    for (Index i = row; i < end; ++i) {
      Vec<T> sums[kSide] = {};
      const auto add = [&](Index k, auto read) {
        const Vec<T> a = read(p.a + i * p.a_row_stride + k);
        EIGENMLP_UNROLL
        for (Index j = 0; j < kSide; ++j) sums[j] = multiply_add(a, read(b[j] + k), sums[j]);
      };
      for (Index k = 0; k < last; k += kSide) add(k, [](const T* at) { return load(at); });
      add(last, [=](const T* at) { return load_first(at, tail); });
      Tile<T, 1, 1>{{{sum_each<T>(sums)}}}.finish(p, i);
    }
    p.c.data += kSide;
    if (p.gate) p.gate += kSide;
  }
}

// Whether `rows` × `columns` of a gradient are enough cheaper to work out transposed.
template <class T>
constexpr bool suits_transposing(Index rows, Index columns, Index depth) {
  return tuning::transposing_pays(rows * vectors_for<T>(columns), columns * vectors_for<T>(rows),
                                  depth);
}

// The first `rows` rows of the product as (bᵀ·aᵀ)ᵀ, where only `columns` of the panel count.
// The columns of a must be contiguous, and readable up to a whole vector.
template <class T>
EIGENMLP_FLATTEN void multiply_transposed(const Product<T>& p, Panel panel, Index rows,
                                          Index columns, T* scratch) {
  constexpr Index kSide = kLanes<T>;
  const Index stride = padded<T>(rows);
  for_each_panel<T>(stride, tuning::widest_panel(columns), [&](Panel across) {
    const Product<T> flipped{p.b.data,   1,
                             p.b.stride, {p.a + across.column, p.a_depth_stride},
                             {},         {scratch + across.column, stride},
                             p.depth};
    multiply(flipped, across.vectors, 0, columns);
  });
  for (Index row = 0; row < rows; row += kSide) {
    for (Index j = 0; j < panel.width; j += kSide) {
      Vec<T> square[kSide];
      transpose(scratch + j * stride + row, stride, columns - j, values_of<T>(square), kSide);
      for (Index i = row; i < std::min(row + kSide, rows); ++i) {
        const Vec<T> sum = square[i - row];
        store(p.c.at(i, j), p.start.data ? sum + load(p.start.at(i, j)) : sum);
      }
    }
  }
}

}  // namespace eigenmlp
