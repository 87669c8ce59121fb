// Moving values between the lanes of vectors: squares, and strips of a few columns.
#pragma once

#include <algorithm>

#include "simd.hpp"

namespace eigenmlp {

// For any vector type.
template <class T>
struct Squares {
  using Square = Eigen::internal::PacketBlock<Vec<T>, kLanes<T>>;

  static EIGENMLP_INLINE void flip(Square& square) { Eigen::internal::ptranspose(square); }

  static EIGENMLP_INLINE Vec<T> sum_each(const Vec<T>* vectors) {
    Square square;
    EIGENMLP_UNROLL
    for (Index i = 0; i < kLanes<T>; ++i) square.packet[i] = vectors[i];
    flip(square);
    EIGENMLP_UNROLL
    for (Index i = 2; i < kLanes<T>; ++i) square.packet[i % 2] += square.packet[i];
    return square.packet[0] + square.packet[1];
  }
};

#if defined(__AVX512F__)
// Sixteen floats are four quarters. Moves within the quarters are cheap, and so are loads and
// stores of one, so a strip of four columns costs a quarter of a square.
template <>
struct Squares<float> {
  using Square = Eigen::internal::PacketBlock<__m512, 16>;

  // Transposes the 4 × 4 values that four vectors have in each quarter.
  static EIGENMLP_INLINE void flip_within_quarters(__m512* v) {
    const __m512 a = _mm512_unpacklo_ps(v[0], v[1]), b = _mm512_unpackhi_ps(v[0], v[1]);
    const __m512 c = _mm512_unpacklo_ps(v[2], v[3]), d = _mm512_unpackhi_ps(v[2], v[3]);
    v[0] = _mm512_shuffle_ps(a, c, 0x44), v[1] = _mm512_shuffle_ps(a, c, 0xee);
    v[2] = _mm512_shuffle_ps(b, d, 0x44), v[3] = _mm512_shuffle_ps(b, d, 0xee);
  }
  // Quarters 0 and 2 of a and then of b, or their quarters 1 and 3.
  static EIGENMLP_INLINE __m512 even(__m512 a, __m512 b) {
    return _mm512_shuffle_f32x4(a, b, 0x88);
  }
  static EIGENMLP_INLINE __m512 odd(__m512 a, __m512 b) { return _mm512_shuffle_f32x4(a, b, 0xdd); }

  static EIGENMLP_INLINE void flip(Square& square) {
    __m512* v = square.packet;
    EIGENMLP_UNROLL
    for (int i = 0; i < 16; i += 4) flip_within_quarters(v + i);
    EIGENMLP_UNROLL
    for (int i = 0; i < 4; ++i) {
      const __m512 a = even(v[i], v[i + 4]), b = odd(v[i], v[i + 4]);
      const __m512 c = even(v[i + 8], v[i + 12]), d = odd(v[i + 8], v[i + 12]);
      v[i] = even(a, c), v[i + 4] = even(b, d), v[i + 8] = odd(a, c), v[i + 12] = odd(b, d);
    }
  }

  static EIGENMLP_INLINE __m512 sum_each(const __m512* vectors) {
    __m512 sums[4];
    EIGENMLP_UNROLL
    for (int i = 0; i < 4; ++i) {
      const __m512* v = vectors + 4 * i;
      const __m512 a = _mm512_unpacklo_ps(v[0], v[1]) + _mm512_unpackhi_ps(v[0], v[1]);
      const __m512 b = _mm512_unpacklo_ps(v[2], v[3]) + _mm512_unpackhi_ps(v[2], v[3]);
      sums[i] = _mm512_shuffle_ps(a, b, 0x44) + _mm512_shuffle_ps(a, b, 0xee);
    }
    const auto fold = [](__m512 a, __m512 b) { return even(a, b) + odd(a, b); };
    return fold(fold(sums[0], sums[1]), fold(sums[2], sums[3]));
  }
};
#endif

// Lane i of the result is the sum of the lanes of vectors[i].
template <class T>
EIGENMLP_INLINE Vec<T> sum_each(const Vec<T>* vectors) {
  return Squares<T>::sum_each(vectors);
}

// Transposes a square of kLanes × kLanes values, of which only the first `rows` rows and
// `columns` columns are read; the others count as zero.
template <class T>
EIGENMLP_INLINE void transpose(const T* from, Index from_stride, Index rows, T* to, Index to_stride,
                               Index columns = kLanes<T>) {
  typename Squares<T>::Square square;
  if (columns < kLanes<T>) {
    EIGENMLP_UNROLL
    for (Index i = 0; i < kLanes<T>; ++i) {
      square.packet[i] = i < rows ? load_first(from + i * from_stride, columns) : Vec<T>{};
    }
  } else if (rows >= kLanes<T>) {
    EIGENMLP_UNROLL
    for (Index i = 0; i < kLanes<T>; ++i) square.packet[i] = load(from + i * from_stride);
  } else {
    EIGENMLP_UNROLL
    for (Index i = 0; i < kLanes<T>; ++i) {
      square.packet[i] = i < rows ? load(from + i * from_stride) : Vec<T>{};
    }
  }
  Squares<T>::flip(square);
  EIGENMLP_UNROLL
  for (Index i = 0; i < kLanes<T>; ++i) store(to + i * to_stride, square.packet[i]);
}

// One vector for each of the first `columns` columns of kLanes padded rows. `to` is padded too.
template <class T>
EIGENMLP_INLINE void load_columns(const T* from, Index stride, Index columns, Vec<T>* to) {
  for (Index k = 0; k < columns; k += kLanes<T>) {
#if defined(__AVX512F__)
    if constexpr (sizeof(T) == 4) {
      if (columns - k <= 4) {
        __m512 v[4];
        EIGENMLP_UNROLL
        for (int i = 0; i < 4; ++i) {
          const auto row = [&](int quarter) {
            return _mm_loadu_ps(from + (4 * quarter + i) * stride + k);
          };
          v[i] = _mm512_insertf32x4(_mm512_castps128_ps512(row(0)), row(1), 1);
          v[i] = _mm512_insertf32x4(_mm512_insertf32x4(v[i], row(2), 2), row(3), 3);
        }
        Squares<T>::flip_within_quarters(v);
        EIGENMLP_UNROLL
        for (int i = 0; i < 4; ++i) to[k + i] = v[i];
        return;
      }
    }
#endif
    transpose(from + k, stride, kLanes<T>, values_of<T>(to + k), kLanes<T>);
  }
}

// The reverse, with zeros in the rows' padding.
template <class T>
EIGENMLP_INLINE void store_columns(Vec<T>* from, Index columns, T* to, Index stride) {
  for (Index k = 0; k < columns; k += kLanes<T>) {
#if defined(__AVX512F__)
    if constexpr (sizeof(T) == 4) {
      if (columns - k <= 4) {
        __m512 v[4];
        EIGENMLP_UNROLL
        for (int i = 0; i < 4; ++i) v[i] = k + i < columns ? from[k + i] : __m512{};
        Squares<T>::flip_within_quarters(v);
        EIGENMLP_UNROLL
        for (int i = 0; i < 4; ++i) {
          const auto keep = [&](int quarter, __m128 row) {
            store(to + (4 * quarter + i) * stride + k, _mm512_zextps128_ps512(row));
          };
          keep(0, _mm512_castps512_ps128(v[i])), keep(1, _mm512_extractf32x4_ps(v[i], 1));
          keep(2, _mm512_extractf32x4_ps(v[i], 2)), keep(3, _mm512_extractf32x4_ps(v[i], 3));
        }
        return;
      }
    }
#endif
    transpose(values_of<T>(from + k), kLanes<T>, columns - k, to + k, stride);
  }
}

// As store_columns, but to rows that follow each other with no padding.
template <class T>
EIGENMLP_INLINE void interleave(Vec<T>* from, Index columns, T* to) {
  if (columns == 1) return store(to, from[0]);
  for (Index k = 0; k < columns; k += kLanes<T>) {
    const Index count = std::min(kLanes<T>, columns - k);
    Vec<T> rows[kLanes<T>];
    store_columns(from + k, count, values_of<T>(rows), kLanes<T>);
    EIGENMLP_UNROLL
    for (Index i = 0; i < kLanes<T>; ++i) store_first(to + i * columns + k, rows[i], count);
  }
}

}  // namespace eigenmlp
