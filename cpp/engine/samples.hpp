// The caller's data, in whatever type and layout it came, and the copying of a few rows out of it.
#pragma once

#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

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

  void make_room(Index entries) {
    if (Index(values.size()) >= entries) return;
    values.resize(2 * entries);
    columns.resize(2 * entries);
  }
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
  // Set by scale_by:
  Scaling<T> scaling{};
  std::vector<Index> centred{};  // sparse columns that get an entry in every row

  bool sparse() const { return row_starts; }
  double values_per_row() const {
    return sparse() ? double(entries) / double(rows) + 1 + double(centred.size()) : columns;
  }

  void scale_by(Scaling<T> by) {
    scaling = by;
    if (by && sparse()) centred = by.centred_columns(columns);
  }

  void gather(Rows wanted, Matrix<T> to) const {
    scaling ? gather_dense<true>(wanted, to) : gather_dense<false>(wanted, to);
  }

  template <bool Scaled>
  void gather_dense(Rows wanted, Matrix<T> to) const {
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
      const auto keep = [&](Index j, auto read_vector) {
        Vec<T> x = read_vector(from + j);
        usable &= magnitude<T>(x) <= bound;
        if constexpr (Scaled) {
          const Vec<T> scale = read_vector(scaling.scale + j);  // 0 in the padding
          x = scale == Vec<T>{} ? scale : (x - read_vector(scaling.mean + j)) / scale;
        }
        store(row + j, x);
      };
      for (Index j = 0; j < last; j += kLanes<T>) keep(j, [](const T* at) { return load(at); });
      keep(last, [=](const T* at) { return load_first(at, tail); });
    }
    bool all_usable = true;
    for (Index lane = 0; lane < kLanes<T>; ++lane) all_usable &= usable[lane] != 0;
    if (all_usable) return;
    if (Scaled) return gather_dense<false>(wanted, to);  // to find the raw value
    for (Index i = 0; i < wanted.count; ++i) check(to.at(i), columns, wanted[i]);
  }

  void gather(Rows wanted, SparseRows<T>& to) const {
    to.starts.assign(1, 0);
    for (Index i = 0; i < wanted.count; ++i) {
      Index span[2];
      read_index(row_starts + wanted[i] * index_size, index_size, 2, span);
      if (span[0] < 0 || span[1] < span[0] || span[1] > entries) throw_malformed();
      const Index at = to.starts.back() + Index(centred.size()), count = span[1] - span[0];
      to.make_room(at + count);
      Index* numbers = to.columns.data() + at;
      read_index(column_numbers + span[0] * index_size, index_size, count, numbers);
      read(values + span[0] * value_stride, value_stride, count, to.values.data() + at);
      int outside = 0;
      for (Index k = 0; k < count; ++k) outside |= std::size_t(numbers[k]) >= std::size_t(columns);
      if (outside) throw_malformed();
      check(to.values.data() + at, count, wanted[i]);
      to.starts.push_back(scaling ? standardise(to, at + count) : at + count);
    }
  }

 private:
  // The row being gathered has room for the centred columns, and then its stored entries up to
  // `end`. Returns where it ends once those of centred columns have been added in.
  Index standardise(SparseRows<T>& to, Index end) const {
    const Index first = to.starts.back(), count = Index(centred.size());
    Index* numbers = to.columns.data();
    T* x = to.values.data();
    for (Index k = 0; k < count; ++k) {
      numbers[first + k] = centred[k];
      x[first + k] = -scaling.mean[centred[k]];
    }
    Index kept = first + count;
    for (Index k = kept, place = 0; k < end; ++k) {
      if (scaling.mean[numbers[k]] == 0 || count == 0) {
        numbers[kept] = numbers[k];
        x[kept++] = x[k];
        continue;
      }
      // Entries mostly come in order, so the next place is tried first.
      if (place == count || centred[place] != numbers[k]) {
        place = std::lower_bound(centred.begin(), centred.end() - 1, numbers[k]) - centred.begin();
      }
      x[first + place++] += x[k];
    }
    for (Index k = first; k < kept; ++k) x[k] /= scaling.scale[numbers[k]];
    return kept;
  }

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
