// The processor's widest vectors, as Eigen's packets, and the operations that Eigen 3.3.9 lacks.
// This is the only file that names an instruction set. Arithmetic, comparison and `?:` on packets
// are the compiler's own vector operators (GCC and Clang).
#pragma once

#include <Eigen/Core>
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

// Whether any bit is set in a vector of integers, such as the result of a comparison.
template <class V>
EIGENMLP_INLINE bool any_lane(V x) {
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

// Lane i of the result is the sum of the lanes of vectors[i].
template <class T>
EIGENMLP_INLINE Vec<T> sum_each(const Vec<T>* vectors) {
  Eigen::internal::PacketBlock<Vec<T>, kLanes<T>> square;
  EIGENMLP_UNROLL
  for (Index i = 0; i < kLanes<T>; ++i) square.packet[i] = vectors[i];
  Eigen::internal::ptranspose(square);
  EIGENMLP_UNROLL
  for (Index i = 2; i < kLanes<T>; ++i) square.packet[i % 2] += square.packet[i];
  return square.packet[0] + square.packet[1];
}

// Transposes a square of kLanes × kLanes values, of which only the first `rows` rows and
// `columns` columns are read; the others count as zero.
template <class T>
EIGENMLP_INLINE void transpose(const T* from, Index from_stride, Index rows, T* to, Index to_stride,
                               Index columns = kLanes<T>) {
  Eigen::internal::PacketBlock<Vec<T>, kLanes<T>> square;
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
  Eigen::internal::ptranspose(square);
  EIGENMLP_UNROLL
  for (Index i = 0; i < kLanes<T>; ++i) store(to + i * to_stride, square.packet[i]);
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
