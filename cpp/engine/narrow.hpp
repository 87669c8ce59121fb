// The products of a layer whose few outputs would leave most lanes empty, such as the single
// output of a regressor. Both put the layer's inputs across the lanes instead.
#pragma once

#include "layer.hpp"

namespace eigenmlp {

// Dot products cost a sum across the lanes for each output.
template <class T>
constexpr bool suits_dot_products(const Layer<T>& layer) {
  return layer.fan_out * (vectors_for<T>(layer.fan_in) + 5) + 12 < layer.fan_in &&
         layer.fan_out < kLanes<T>;
}

// Rows [row, end) of the product, whose panel has `columns` < kLanes. The rows of a must be
// contiguous and padded with finite values. `scratch` takes bᵀ.
template <class T>
EIGENMLP_FLATTEN void multiply_by_dots(const Product<T>& p, Index columns, Index row, Index end,
                                       T* scratch) {
  constexpr Index kSide = kLanes<T>;
  const Index depth = padded<T>(p.depth);
  for (Index j = 0; j < columns; ++j) {
    store(scratch + (j + 1) * depth - kSide, Vec<T>{});
    for (Index k = 0; k < p.depth; ++k) scratch[j * depth + k] = *p.b.at(k, j);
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

// Whether `rows` × `columns` of a gradient are enough cheaper to work out transposed.
template <class T>
constexpr bool suits_transposing(Index rows, Index columns, Index depth) {
  const Index plain = rows * vectors_for<T>(columns);
  const Index transposed = std::max<Index>(8, columns * vectors_for<T>(rows));
  return depth * (plain - transposed * 9 / 8) > 6 * plain + 200;
}

// The first `rows` rows of the product as (bᵀ·aᵀ)ᵀ, where only `columns` of the panel count.
// The columns of a must be contiguous, and readable up to a whole vector.
template <class T>
EIGENMLP_FLATTEN void multiply_transposed(const Product<T>& p, Panel panel, Index rows,
                                          Index columns, T* scratch) {
  constexpr Index kSide = kLanes<T>;
  const Index stride = padded<T>(rows);
  for_each_panel<T>(stride, widest_panel(columns), [&](Panel part) {
    const Product<T> flipped{p.b.data,   1,
                             p.b.stride, {p.a + part.column, p.a_depth_stride},
                             {},         {scratch + part.column, stride},
                             p.depth};
    multiply(flipped, part.vectors, 0, columns);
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
