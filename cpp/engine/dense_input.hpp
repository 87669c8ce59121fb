// A first layer on dense rows, which are copied into a matrix and then go as in any other layer.
#pragma once

#include "input.hpp"

namespace eigenmlp {

template <class T>
class DenseInput final : public InputLayer<T> {
 public:
  static InputTraits traits(const Features<T>& x) {
    return {x.columns, Work(x.columns), x.columns, true, false};
  }

  DenseInput(const Features<T>& x, Matrix<T> stage) : x_(x), a_(stage) {}

  void gather(Rows rows, Runner& runner, Work layer_work) override {
    rows_ = rows;
    // Rows that one thread will use are best fetched by that thread.
    const Work work = Work(rows.count * vectors_for<T>(x_.columns)) * tuning::kGatherWork;
    runner.split(std::min(work, layer_work), [rows, this](Share share) {
      const Rows own = rows.cut(share.index, share.count);
      const Matrix<T> to{a_.at(own.first - rows.first), a_.stride};
      if (x_.scaling ? copy<true>(own, to) : copy<false>(own, to)) return;
      copy<false>(own, to);
      for (Index i = 0; i < own.count; ++i) x_.check(to.at(i), x_.columns, own[i]);
    });
  }

  void forward(const Forward<T>& job) const override {
    Lookahead ahead = job.worker.share.count == 1 ? lookahead() : Lookahead{};
    forward_dense(job, a_, ahead.bytes ? &ahead : nullptr);
  }

  // For rows that come in order, and lie end to end.
  Lookahead lookahead() const override {
    const Index next = rows_.first + rows_.count, row_bytes = x_.columns * x_.value_stride;
    const Index bytes = std::min(rows_.count, x_.rows - next) * row_bytes;
    if (rows_.order || x_.row_stride != row_bytes || bytes <= 0 ||
        bytes > tuning::kLargestLookaheadBytes)
      return {};
    return {x_.values + next * row_bytes, bytes};
  }

  void gradient(const GradientBlock<T>& block, Matrix<T> delta, Index fan_out,
                T* scratch) const override {
    dense_gradient(block, a_, delta, rows_.count, fan_out, scratch);
  }

 private:
  // Pads each row with zeros. Returns whether every raw value was usable.
  template <bool Scaled>
  EIGENMLP_FLATTEN bool copy(Rows wanted, Matrix<T> to) const {
    const Features<T>& x = x_;
    const Scaling<T> scaling = x.scaling;
    const Index last = padded<T>(x.columns) - kLanes<T>, tail = x.columns - last;
    // Shuffled rows are asked for ahead of time, if their values lie side by side.
    const bool distant = wanted.order && x.value_stride <= Index(sizeof(double)) &&
                         x.rows * x.columns * x.value_stride > tuning::kCachedFeatureBytes;
    const Index ahead = distant ? tuning::rows_ahead(x.columns) : 0;
    const Vec<T> bound = splat(x.limit);
    auto usable = bound == bound;
    for (Index i = 0; i < std::min(ahead, wanted.count); ++i) prefetch(wanted[i]);
    for (Index i = 0; i < wanted.count; ++i) {
      if (distant && i + ahead < wanted.count) prefetch(wanted[i + ahead]);
      T* row = to.at(i);
      const char* source = x.values + wanted[i] * x.row_stride;
      if (!x.native) x.read(source, x.value_stride, x.columns, row);
      const T* from = x.native ? reinterpret_cast<const T*>(source) : row;
      const auto keep = [&](Index j, auto read) {
        Vec<T> value = read(from + j);
        usable &= magnitude<T>(value) <= bound;
        if constexpr (Scaled) {
          const Vec<T> scale = read(scaling.scale + j);  // 0 in the padding
          value = scale == Vec<T>{} ? scale : (value - read(scaling.mean + j)) / scale;
        }
        store(row + j, value);
      };
      for (Index j = 0; j < last; j += kLanes<T>) keep(j, [](const T* at) { return load(at); });
      keep(last, [=](const T* at) { return load_first(at, tail); });
    }
    return !any_lane(~usable);
  }

  EIGENMLP_INLINE void prefetch(Index row) const {
    prefetch_bytes(x_.values + row * x_.row_stride, x_.columns * x_.value_stride);
  }

  const Features<T>& x_;
  Matrix<T> a_;
  Rows rows_{nullptr, 0, 0};
};

}  // namespace eigenmlp
