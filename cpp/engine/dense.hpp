// The one matrix-product kernel. The forward pass, the backward pass and the weight gradient all
// run through it, in both precisions and on every instruction set.
#pragma once

#include <array>
#include <utility>

#include "lookahead.hpp"
#include "matrix.hpp"

namespace eigenmlp {

// What happens to each finished sum z while it is still in a register; g is the matching gate.
enum class Finish {
  kNone,
  kRelu,       // max(z, 0)
  kLeaky,      // z, or slope·z below zero
  kReluGate,   // z·relu′, from the activation g
  kLeakyGate,  // z·leaky′, from the activation g
  kScale,      // z·g
};

// c = finish(start + a·b), for one panel: a few whole vectors' worth of columns.
// Every entry is summed over the depth in order, so how a product is cut up never changes a bit.
template <class T>
struct Product {
  const T* a;  // rows × depth, at any strides; its entries are broadcast
  Index a_row_stride, a_depth_stride;
  Matrix<const T> b;      // depth × panel
  Matrix<const T> start;  // rows × panel; stride 0 repeats one row, null means zero
  Matrix<T> c;            // rows × panel
  Index depth;
  Finish finish = Finish::kNone;
  const T* gate = nullptr;  // rows × panel, at c's stride
  T slope = 0;
  Lookahead* lookahead = nullptr;
};

template <class T, int Rows, int Vectors>
struct Tile {
  Vec<T> sums[Rows][Vectors];

  template <class F>
  EIGENMLP_INLINE void each(F f) {
    EIGENMLP_UNROLL
    for (int i = 0; i < Rows; ++i) {
      EIGENMLP_UNROLL
      for (int j = 0; j < Vectors; ++j) f(sums[i][j], i, j * kLanes<T>);
    }
  }

  EIGENMLP_INLINE void accumulate(const Product<T>& p, Index row) {
    const Index a_row_stride = p.a_row_stride, a_depth_stride = p.a_depth_stride;
    const Index b_stride = p.b.stride;
    const T* a = p.a + row * a_row_stride;
    const T* b = p.b.data;
    Index remaining = p.depth;
    do {
      Vec<T> b_row[Vectors];
      EIGENMLP_UNROLL
      for (int j = 0; j < Vectors; ++j) b_row[j] = load(b + j * kLanes<T>);
      EIGENMLP_UNROLL
      for (int i = 0; i < Rows; ++i) {
        const Vec<T> factor = splat(a[i * a_row_stride]);
        EIGENMLP_UNROLL
        for (int j = 0; j < Vectors; ++j) sums[i][j] = multiply_add(factor, b_row[j], sums[i][j]);
      }
      a += a_depth_stride;
      b += b_stride;
    } while (--remaining);
  }

  EIGENMLP_INLINE void begin(const Product<T>& p, Index row) {
    if (p.start.data) {
      const Matrix<const T> start{p.start.at(row), p.start.stride};
      each([&](Vec<T>& z, int i, Index j) { z = load(start.at(i, j)); });
    } else {
      each([](Vec<T>& z, int, Index) { z = Vec<T>{}; });
    }
  }

  EIGENMLP_INLINE void finish(const Product<T>& p, Index row) {
    const Matrix<T> c{p.c.at(row), p.c.stride};
    const auto write = [&](auto f) __attribute__((always_inline)) {
      each([&](Vec<T>& z, int i, Index j) { store(c.at(i, j), f(z)); });
    };
    const auto write_gated = [&](auto f) __attribute__((always_inline)) {
      const Matrix<const T> gate{p.gate + row * c.stride, c.stride};
      each([&](Vec<T>& z, int i, Index j) { store(c.at(i, j), f(z, load(gate.at(i, j)))); });
    };
    const Vec<T> zero{};
    const T slope = p.slope;
    switch (p.finish) {
      case Finish::kNone:
        return write([&](Vec<T> z) { return z; });
      case Finish::kRelu:
        return write([&](Vec<T> z) { return at_least(z, zero); });
      case Finish::kLeaky:
        return write([&](Vec<T> z) { return z < zero ? z * slope : z; });
      case Finish::kReluGate:
        return write_gated([&](Vec<T> z, Vec<T> g) { return g > zero ? z : zero; });
      case Finish::kLeakyGate:
        return write_gated([&](Vec<T> z, Vec<T> g) { return g < zero ? z * slope : z; });
      case Finish::kScale:
        return write_gated([&](Vec<T> z, Vec<T> g) { return z * g; });
    }
  }

  // Rows [row, end), a whole number of tiles.
  EIGENMLP_FLATTEN static void run(const Product<T>& p, Index row, Index end) {
    for (; row < end; row += Rows) {
      if (p.lookahead) p.lookahead->fetch();
      Tile tile;
      tile.begin(p, row);
      tile.accumulate(p, row);
      tile.finish(p, row);
    }
  }
};

// Calls f with the panel's width in vectors as a compile-time constant.
template <int Widest = tuning::kWidestPanel, int Vectors = 1, class F>
EIGENMLP_INLINE void with_constant_width(Index vectors, F f) {
  if constexpr (Vectors < Widest) {
    if (vectors > Vectors) return with_constant_width<Widest, Vectors + 1>(vectors, f);
  }
  f(std::integral_constant<int, Vectors>{});
}

template <class T, int Vectors, int... Rows>
constexpr auto tiles_by_height(std::integer_sequence<int, Rows...>) {
  return std::array{&Tile<T, Rows + 1, Vectors>::run...};
}

// Computes rows [row, end) of the product.
template <class T>
void multiply(const Product<T>& p, Index vectors, Index row, Index end) {
  with_constant_width<tuning::kSumsInFlight>(vectors, [&](auto width) {
    constexpr int kRows = tuning::tile_rows(width), kMost = tuning::last_tile_rows(width);
    static constexpr auto kTiles =
        tiles_by_height<T, width>(std::make_integer_sequence<int, kMost>{});
    // A very short tile has too few sums to hide their latency: split the last two evenly.
    Index rest = (end - row) % kRows;
    if (rest > 0 && rest * width < tuning::kSumsInFlight && end - row > kRows) rest += kRows;
    if (end - rest > row) kTiles[kRows - 1](p, row, end - rest);
    if (rest > kMost) {
      kTiles[rest / 2 - 1](p, end - rest, end - rest + rest / 2);
      rest -= rest / 2;
    }
    if (rest > 0) kTiles[rest - 1](p, end - rest, end);
  });
}

}  // namespace eigenmlp
