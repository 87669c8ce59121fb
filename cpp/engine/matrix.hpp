// Aligned scratch memory, and the padded row-major matrices that live in it.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

#include "transpose.hpp"
#include "tuning.hpp"

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace eigenmlp {

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }
template <class T>
constexpr Index vectors_for(Index columns) {
  return ceil_div(columns, kLanes<T>);
}
template <class T>
constexpr Index padded(Index columns) {
  return round_up(columns, kLanes<T>);
}
template <class T>
constexpr Index kLineValues = kCacheLine / sizeof(T);

// Values that start on a cache line. Not initialised.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index count) : count_(count) {
    constexpr std::size_t kHugePage = tuning::kHugePageBytes;
    const std::size_t bytes = std::size_t(count) * sizeof(T);
    const std::size_t alignment = bytes >= kHugePage / 2 ? kHugePage : kCacheLine;
    const std::size_t whole = round_up(bytes, alignment);
    memory_.reset(new char[whole + alignment]);
    data_ = reinterpret_cast<T*>(memory_.get() +
                                 (-reinterpret_cast<std::uintptr_t>(memory_.get()) % alignment));
#if defined(__linux__)
    if (alignment == kHugePage) madvise(data_, whole, MADV_HUGEPAGE);
#endif
  }
  T* data() const { return data_; }
  Index size() const { return count_; }
  void clear() { std::fill_n(data_, count_, T(0)); }

 private:
  std::unique_ptr<char[]> memory_;
  T* data_ = nullptr;
  Index count_ = 0;
};

template <class T>
struct Matrix {
  T* data = nullptr;
  Index stride = 0;

  T* at(Index row, Index column = 0) const { return data + row * stride + column; }

  // Whole cache lines, with one value to spare in front of the next row. A multiple of four lines
  // would crowd a column into a few cache sets, so it gets one more.
  static Index stride_for(Index columns) {
    const Index lines = ceil_div(padded<T>(columns) + 1, kLineValues<T>);
    return (lines + (lines % 4 == 0)) * kLineValues<T>;
  }
};

}  // namespace eigenmlp
