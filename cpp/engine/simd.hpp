// The processor's widest vectors, as Eigen's packets, and the operations that Eigen 3.3.9 lacks.
// Only this file and transpose.hpp name an instruction set. Arithmetic, comparison and `?:` on
// packets are the compiler's own vector operators (GCC and Clang).
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#define EIGENMLP_INLINE inline __attribute__((always_inline))
// Makes a function one body, with all that it calls inlined but for others so marked. Its vectors
// and its lambdas' captures then stay in registers, at -O2 too.
#define EIGENMLP_FLATTEN __attribute__((flatten, noinline))
#define EIGENMLP_UNROLL _Pragma("GCC unroll 16")

namespace eigenmlp {

using Index = std::ptrdiff_t;

template <class T>
using Vec = typename Eigen::internal::packet_traits<T>::type;
template <class T>
constexpr Index kLanes = sizeof(Vec<T>) / sizeof(T);
// A vector of U with as many lanes as Vec<T>.
template <class U, class T>
struct LanesOf {
  typedef U type __attribute__((vector_size(sizeof(U) * kLanes<T>)));
};
template <class T>
using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
template <class T>
using Bits = typename LanesOf<Word<T>, T>::type;

#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int kVectorRegisters = 32;
#else
constexpr int kVectorRegisters = 16;
#endif
constexpr Index kCacheLine = 64;

template <class T>
EIGENMLP_INLINE Vec<T> load(const T* from) {
  return Eigen::internal::ploadu<Vec<T>>(from);
}
template <class T>
EIGENMLP_INLINE void store(T* to, Vec<T> value) {
  Eigen::internal::pstoreu(to, value);
}
template <class T>
EIGENMLP_INLINE Vec<T> splat(T value) {
  return Eigen::internal::pset1<Vec<T>>(value);
}
// a·b + c. The compiler may not contract on its own, so a sum rounds alike in every tile shape.
template <class V>
EIGENMLP_INLINE V multiply_add(V a, V b, V c) {
  return Eigen::internal::pmadd(a, b, c);
}
// These keep a NaN in x on every processor, which Eigen's pmax and pmin do not.
template <class V>
EIGENMLP_INLINE V at_least(V x, V low) {
  return low > x ? low : x;
}
template <class V>
EIGENMLP_INLINE V at_most(V x, V high) {
  return high < x ? high : x;
}
template <class T>
EIGENMLP_INLINE Vec<T> magnitude(Vec<T> x) {
  return Vec<T>(Bits<T>(x) & (~Word<T>{0} >> 1));
}

// Correctly rounded, which Eigen's is not.
template <class T>
EIGENMLP_INLINE Vec<T> square_root(Vec<T> x) {
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 4) return _mm512_sqrt_ps(x);
  if constexpr (sizeof(T) == 8) return _mm512_sqrt_pd(x);
#elif defined(__AVX2__)
  if constexpr (sizeof(T) == 4) return _mm256_sqrt_ps(x);
  if constexpr (sizeof(T) == 8) return _mm256_sqrt_pd(x);
#elif defined(__aarch64__)
  if constexpr (sizeof(T) == 4) return vsqrtq_f32(x);
  if constexpr (sizeof(T) == 8) return vsqrtq_f64(x);
#else
  if constexpr (sizeof(T) == 4) return _mm_sqrt_ps(x);
  if constexpr (sizeof(T) == 8) return _mm_sqrt_pd(x);
#endif
}

// 0, 1, 2, ... in the lanes of any vector type.
template <class V>
EIGENMLP_INLINE V lane_numbers() {
  V numbers{};
  EIGENMLP_UNROLL
  for (unsigned lane = 0; lane < sizeof(V) / sizeof(numbers[0]); ++lane) numbers[lane] = lane;
  return numbers;
}

// The first `count` values (1 to kLanes), then zeros. Touches no memory past them.
template <class T>
EIGENMLP_INLINE Vec<T> load_first(const T* from, Index count) {
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 4) return _mm512_maskz_loadu_ps((1u << count) - 1, from);
  if constexpr (sizeof(T) == 8) return _mm512_maskz_loadu_pd((1u << count) - 1, from);
#elif defined(__AVX2__)
  const auto mask = __m256i(lane_numbers<Vec<T>>() < splat(T(count)));
  if constexpr (sizeof(T) == 4) return _mm256_maskload_ps(from, mask);
  if constexpr (sizeof(T) == 8) return _mm256_maskload_pd(from, mask);
#else
  Vec<T> value{};
  EIGENMLP_UNROLL
  for (Index lane = 0; lane < kLanes<T>; ++lane) value[lane] = lane < count ? from[lane] : T(0);
  return value;
#endif
}

// Writes the first `count` values (1 to kLanes), and touches no memory past them.
template <class T>
EIGENMLP_INLINE void store_first(T* to, Vec<T> value, Index count) {
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 4) _mm512_mask_storeu_ps(to, (1u << count) - 1, value);
  if constexpr (sizeof(T) == 8) _mm512_mask_storeu_pd(to, (1u << count) - 1, value);
#else  // AVX2's masked store is slow on AMD's processors.
  EIGENMLP_UNROLL
  for (Index lane = 0; lane < kLanes<T>; ++lane) {
    if (lane < count) to[lane] = value[lane];
  }
#endif
}

#if defined(__AVX512F__)
template <class T>
constexpr bool kListsByVector = sizeof(T) == 4;
#else
template <class T>
constexpr bool kListsByVector = false;
#endif

// Writes the places and the values of those that are not zero, and returns their count. It may
// write a vector's worth past them.
template <class T>
EIGENMLP_INLINE Index list_nonzeros(const T* from, Index size, std::uint32_t* places, T* values) {
  Index count = 0;
#if defined(__AVX512F__)
  if constexpr (sizeof(T) == 4) {
    for (Index k = 0; k < size; k += kLanes<T>) {
      const Vec<T> x = load_first(from + k, std::min(kLanes<T>, size - k));
      const __mmask16 kept = _mm512_cmpneq_ps_mask(x, Vec<T>{});
      const auto own = __m512i(lane_numbers<Bits<T>>() + std::uint32_t(k));
      store(values + count, _mm512_maskz_compress_ps(kept, x));
      _mm512_storeu_si512(places + count, _mm512_maskz_compress_epi32(kept, own));
      count += __builtin_popcount(kept);
    }
    return count;
  }
#endif
  for (Index k = 0; k < size; ++k) {
    const T x = from[k];
    places[count] = std::uint32_t(k);
    values[count] = x;
    count += Word<T>(x != 0);
  }
  return count;
}

// Whether any bit is set in a vector of integers, such as the result of a comparison.
template <class V>
EIGENMLP_INLINE bool any_lane(V x) {
#if defined(__AVX512F__)
  if constexpr (sizeof x == 64) return _mm512_test_epi32_mask(__m512i(x), __m512i(x));
#endif
  std::uint64_t words[sizeof x / 8], any = 0;
  std::memcpy(words, &x, sizeof x);
  EIGENMLP_UNROLL
  for (std::uint64_t word : words) any |= word;
  return any;
}

template <class T>
EIGENMLP_INLINE double sum_lanes(Vec<T> x) {
  return Eigen::internal::predux(x);
}

template <class T>
EIGENMLP_INLINE T* values_of(Vec<T>* vectors) {
  return reinterpret_cast<T*>(vectors);
}

EIGENMLP_INLINE void spin_pause() {
#if defined(__aarch64__)
  asm volatile("isb");
#else
  _mm_pause();
#endif
}

// Sets how this thread treats subnormal numbers until the scope ends. Adam's moments decay into
// them, where arithmetic is many times slower.
class SubnormalScope {
 public:
  enum Mode { kFlush, kKeep };
  explicit SubnormalScope(Mode mode) : saved_(read()) {
    write(mode == kFlush ? saved_ | kFlushBits : saved_ & ~kFlushBits);
  }
  ~SubnormalScope() { write(saved_); }
  SubnormalScope(const SubnormalScope&) = delete;
  SubnormalScope& operator=(const SubnormalScope&) = delete;

 private:
#if defined(__aarch64__)
  static constexpr std::uint64_t kFlushBits = 1 << 24;
  static std::uint64_t read() {
    std::uint64_t control;
    asm volatile("mrs %0, fpcr" : "=r"(control));
    return control;
  }
  static void write(std::uint64_t control) { asm volatile("msr fpcr, %0" ::"r"(control)); }
#else
  static constexpr std::uint64_t kFlushBits = 0x8040;
  static std::uint64_t read() { return _mm_getcsr(); }
  static void write(std::uint64_t control) { _mm_setcsr(unsigned(control)); }
#endif
  std::uint64_t saved_;
};

}  // namespace eigenmlp
