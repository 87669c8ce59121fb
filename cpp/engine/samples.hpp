// The caller's data, in whatever type and layout it came, and the copying of a few rows out of it.
#pragma once

#include <cmath>
#include <limits>
#include <stdexcept>
#include <vector>

#include "matrix.hpp"
#include "shuffle.hpp"

namespace eigenmlp {

// A value that is NaN, infinite or too large. Rows are checked as they are read.
struct UnusableValue : std::runtime_error {
  UnusableValue(Index row, bool held_out)
      : std::runtime_error("unusable value"), row(row), held_out(held_out) {}
  Index row;
  bool held_out;
};

// False if any value is NaN or beyond ±limit.
template <class T>
bool all_within(const T* values, Index count, T limit) {
  int outside = 0;
  for (Index i = 0; i < count; ++i) outside |= !(std::abs(values[i]) <= limit);
  return !outside;
}

// Some rows of a data set: entries [first, first + count) of `order`, or of 0, 1, 2, ...
struct Rows {
  const RowNumber* order;
  Index first, count;

  Index operator[](Index i) const { return order ? order[first + i] : first + i; }
  Rows part(Index begin, Index end) const { return {order, first + begin, end - begin}; }
};

// Reads `count` values, `stride` bytes apart, as T.
template <class T>
using Convert = void (*)(const char* from, Index stride, Index count, T* to);

template <class From, class T>
void convert(const char* from, Index stride, Index count, T* to) {
  const auto read = [&](Index step) {
    for (Index i = 0; i < count; ++i) {
      From value;
      std::memcpy(&value, from + i * step, sizeof value);
      to[i] = T(value);
    }
  };
  stride == sizeof(From) ? read(sizeof(From)) : read(stride);  // the first form vectorises
}

// A few rows of a sparse matrix: row i is entries [starts[i], starts[i + 1]).
template <class T>
struct SparseRows {
  std::vector<Index> starts, columns;
  std::vector<T> values;
};

template <class T>
struct Features {
  Index rows = 0, columns = 0;
  const char* values = nullptr;
  Index row_stride = 0, value_stride = 0;  // in bytes
  Convert<T> read = nullptr;
  bool native = false;  // aligned values of type T, side by side
  T limit = std::numeric_limits<T>::max();
  bool held_out = false;  // these are for validation
  // Compressed sparse rows only:
  const char *row_starts = nullptr, *column_numbers = nullptr;
  Convert<Index> read_index = nullptr;
  Index index_size = 0, entries = 0;

  bool sparse() const { return row_starts; }
  double values_per_row() const { return sparse() ? double(entries) / double(rows) + 1 : columns; }

  void gather(Rows wanted, Matrix<T> to) const {
    const Index last = padded<T>(columns) - kLanes<T>, tail = columns - last;
    // Shuffled rows are asked for some way ahead, unless all of X fits in a core's own cache.
    const bool distant = wanted.order && rows * columns * value_stride > 256 << 10;
    const Index ahead = distant ? std::clamp<Index>(1024 / columns, 1, 16) : 0;
    const Vec<T> bound = splat(limit);
    auto usable = bound == bound;
    for (Index i = 0; i < std::min(ahead, wanted.count); ++i) prefetch(wanted[i]);
    for (Index i = 0; i < wanted.count; ++i) {
      if (distant && i + ahead < wanted.count) prefetch(wanted[i + ahead]);
      T* row = to.at(i);
      const char* source = values + wanted[i] * row_stride;
      if (!native) read(source, value_stride, columns, row);
      const T* from = native ? reinterpret_cast<const T*>(source) : row;
      const auto keep = [&](Index j, Vec<T> x) {
        usable &= magnitude<T>(x) <= bound;
        store(row + j, x);
      };
      for (Index j = 0; j < last; j += kLanes<T>) keep(j, load(from + j));
      keep(last, load_first(from + last, tail));
    }
    bool all_usable = true;
    for (Index lane = 0; lane < kLanes<T>; ++lane) all_usable &= usable[lane] != 0;
    if (all_usable) return;
    for (Index i = 0; i < wanted.count; ++i) check(to.at(i), columns, wanted[i]);
  }

  void gather(Rows wanted, SparseRows<T>& to) const {
    to.starts.assign(1, 0);
    for (Index i = 0; i < wanted.count; ++i) {
      Index span[2];
      read_index(row_starts + wanted[i] * index_size, index_size, 2, span);
      if (span[0] < 0 || span[1] < span[0] || span[1] > entries) throw_malformed();
      const Index at = to.starts.back(), count = span[1] - span[0];
      if (Index(to.values.size()) < at + count) {
        to.values.resize(2 * (at + count));
        to.columns.resize(2 * (at + count));
      }
      Index* numbers = to.columns.data() + at;
      read_index(column_numbers + span[0] * index_size, index_size, count, numbers);
      read(values + span[0] * value_stride, value_stride, count, to.values.data() + at);
      int outside = 0;
      for (Index k = 0; k < count; ++k) outside |= std::size_t(numbers[k]) >= std::size_t(columns);
      if (outside) throw_malformed();
      check(to.values.data() + at, count, wanted[i]);
      to.starts.push_back(at + count);
    }
  }

 private:
  void prefetch(Index row) const {
    const char* from = values + row * row_stride;
    const Index bytes = std::min<Index>(columns * value_stride, 64 * kCacheLine);
    for (Index offset = 0; offset < bytes; offset += kCacheLine) __builtin_prefetch(from + offset);
    if (bytes > 0) __builtin_prefetch(from + bytes - 1);
  }

  void check(const T* x, Index count, Index row) const {
    if (!all_within(x, count, limit)) throw UnusableValue(row, held_out);
  }

  [[noreturn]] static void throw_malformed() {
    throw std::invalid_argument("X is a malformed sparse matrix: an index points outside it");
  }
};

// Features, and for training what to learn from them.
template <class T>
struct Samples {
  Features<T> features;
  const std::int32_t* labels = nullptr;  // class numbers; else
  const T* targets = nullptr;            // rows × outputs
  const T* weights = nullptr;            // optional
  const T* class_weights = nullptr;      // optional, by class number

  T weight(Index row) const {
    const T own = weights ? weights[row] : T(1);
    return class_weights ? own * class_weights[labels[row]] : own;
  }
};

}  // namespace eigenmlp
