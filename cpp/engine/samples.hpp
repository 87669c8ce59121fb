// The caller's data, in whatever type and layout it came.
#pragma once

#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "lookups.hpp"
#include "scaling.hpp"
#include "shuffle.hpp"

namespace eigenmlp {

// A value that is NaN, infinite or too large. Rows are checked as they are read.
struct UnusableValue : std::runtime_error {
  UnusableValue(Index row, bool held_out)
      : std::runtime_error("unusable value"), row(row), held_out(held_out) {}
  Index row;
  bool held_out;
};

struct WeightlessRows : std::invalid_argument {
  explicit WeightlessRows(const std::string& kind)
      : std::invalid_argument("the weights of the " + kind + " rows sum to zero") {}
};

// False if any value is NaN or beyond ±limit.
template <class T>
bool all_within(const T* values, Index count, T limit) {
  int outside = 0;
  for (Index i = 0; i < count; ++i) outside |= !(std::abs(values[i]) <= limit);
  return !outside;
}

// Asks for the start of a row ahead of time. Inlined by force: GCC drops calls to a function that
// only prefetches.
EIGENMLP_INLINE void prefetch_bytes(const void* row, Index bytes) {
  const char* from = static_cast<const char*>(row);
  bytes = std::min(bytes, tuning::kLinesAhead * kCacheLine);
  for (Index offset = 0; offset < bytes; offset += kCacheLine) __builtin_prefetch(from + offset);
  if (bytes > 0) __builtin_prefetch(from + bytes - 1);
}

// Some rows of a data set: entries [first, first + count) of `order`, or of 0, 1, 2, ...
struct Rows {
  const RowNumber* order;
  Index first, count;

  Index operator[](Index i) const { return order ? order[first + i] : first + i; }
  // At most `most` of them, from place `begin` on.
  Rows from(Index begin, Index most) const {
    return {order, first + begin, std::min(most, count - begin)};
  }
  // Number `index` of so many even runs.
  Rows cut(Index index, Index runs) const {
    if (runs == 1) return *this;
    const Index begin = count * index / runs;
    return from(begin, count * (index + 1) / runs - begin);
  }
  // Whether these are surely the same rows, which shuffled ones are not.
  bool repeats(Rows other) const {
    return !order && !other.order && first == other.first && count == other.count;
  }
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
  bool sparse_updates = false;  // a step changes only the rows of W that its batch names
  // In place of all of the above but the shape, whose columns are then the rows of W:
  std::shared_ptr<const Lookups<T>> lookups{};
  // Set by scale_by:
  Scaling<T> scaling{};
  std::vector<Index> centred{};  // sparse columns that get an entry in every row

  bool sparse() const { return row_starts; }

  void scale_by(Scaling<T> by) {
    scaling = by;
    if (by && sparse()) centred = by.centred_columns(columns);
  }

  void check(const T* x, Index count, Index row) const {
    if (!all_within(x, count, limit)) throw UnusableValue(row, held_out);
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
