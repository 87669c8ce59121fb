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

  DenseInput(const Features<T>& x, Matrix<T> stage)
      : x_(x),
        a_(stage),
        row_bytes_(x.columns * x.value_stride),
        is_distant_(x.value_stride > 0 && x.value_stride <= Index(sizeof(double)) &&
                    x.rows * row_bytes_ > tuning::kCachedFeatureBytes) {}

  void gather(Rows rows, Runner& runner, Work layer_work) override {
    // Shuffled rows that were not fetched already are asked for a few ahead.
    const bool are_fetched = upcoming_.count > 0 && upcoming_.first == rows.first;
    const Index ahead =
        is_distant_ && rows.order && !are_fetched ? tuning::rows_ahead(x_.columns) : 0;
    upcoming_ = expect_after(rows);
    rows_ = rows;
    // Rows that one thread will use are best fetched by that thread.
    const Work work = Work(rows.count * vectors_for<T>(x_.columns)) * tuning::kGatherWork;
    runner.split(std::min(work, layer_work), [rows, ahead, this](Share share) {
      const Rows own = rows.cut(share.index, share.count);
      const Matrix<T> to{a_.at(own.first - rows.first), a_.stride};
      if (x_.scaling ? copy<true>(own, to, ahead) : copy<false>(own, to, ahead)) return;
      copy<false>(own, to, 0);
      for (Index i = 0; i < own.count; ++i) x_.check(to.at(i), x_.columns, own[i]);
    });
  }

  void forward(const Forward<T>& job) const override {
    Lookahead ahead = lookahead(job.worker.share);
    forward_dense(job, a_, upcoming_.count > 0 ? &ahead : nullptr);
  }

  Lookahead lookahead(Share share) const override {
    const Rows own = upcoming_.cut(share.index, share.count);
    return {x_.values,
            x_.row_stride,
            row_bytes_,
            own.order,
            own.first,
            own.first + own.count,
            tuning::rows_per_tile(x_.columns)};
  }

  void gradient(const GradientBlock<T>& block, Matrix<T> delta, Index fan_out,
                T* scratch) const override {
    dense_gradient(block, a_, delta, rows_.count, fan_out, scratch);
  }

 private:
  // The rows that are as far on from these as these are from the last, or none.
  Rows expect_after(Rows rows) const {
    const Index first =
        rows.first + (rows.first > rows_.first ? rows.first - rows_.first : rows.count);
    const bool pays = is_distant_ && rows.count * row_bytes_ <= tuning::kLargestLookaheadBytes;
    return {rows.order, first, pays ? std::clamp<Index>(rows.total - first, 0, rows.count) : 0};
  }

  // Pads each row with zeros. Returns whether every raw value was usable.
  template <bool Scaled>
  EIGENMLP_FLATTEN bool copy(Rows wanted, Matrix<T> to, Index ahead) const {
    const Features<T>& x = x_;
    const Scaling<T> scaling = x.scaling;
    const Index last = padded<T>(x.columns) - kLanes<T>, tail = x.columns - last;
    const Vec<T> bound = splat(x.limit);
    auto usable = bound == bound;
    for (Index i = 0; i < std::min(ahead, wanted.count); ++i) prefetch(wanted[i]);
    for (Index i = 0; i < wanted.count; ++i) {
      if (ahead && i + ahead < wanted.count) prefetch(wanted[i + ahead]);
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
    prefetch_bytes(x_.values + row * x_.row_stride, row_bytes_);
  }

  const Features<T>& x_;
  Matrix<T> a_;
  Index row_bytes_;
  bool is_distant_;  // X is too large for the cache, and a row's values lie side by side
  Rows rows_{nullptr, 0, 0}, upcoming_{nullptr, 0, 0};
};

}  // namespace eigenmlp
