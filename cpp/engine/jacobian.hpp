// The derivatives of the predictions by the raw features: one backward pass for each output.
#pragma once

#include "answers.hpp"

namespace eigenmlp {

// Turns one row's derivatives by the standard features into those by the raw ones, as ∂x̂/∂x is
// 1 / scale. Returns whether all are finite.
template <class T>
EIGENMLP_INLINE bool write_derivatives(const T* delta, const T* scale, Index features, T* to) {
  Vec<T> finite{};  // d − d is 0, or else NaN
  Index j = 0;
  for (; j + kLanes<T> <= features; j += kLanes<T>) {
    const Vec<T> d = scale ? load(delta + j) / load(scale + j) : load(delta + j);
    finite += d - d;
    store(to + j, d);
  }
  T rest = 0;
  for (; j < features; ++j) {
    const T d = to[j] = scale ? delta[j] / scale[j] : delta[j];
    rest += d - d;
  }
  return !any_lane(finite + rest != Vec<T>{});
}

// After a forward pass, fills its rows of `out`, which is rows × head.columns() × features.
template <class T>
void write_jacobian(Pass<T>& pass, const Task<T>& task, T* out) {
  const Head<T>& head = task.network.head;
  const Scaling<T> x = task.samples.features.scaling, y = task.network.target_scaling;
  const Index features = task.samples.features.columns;
  const Rows rows = pass.rows();
  // A prediction that overflows has no derivative, though a backward pass may find one.
  pass.read_sums([&](Index row, Vec<T>* p) { Lanes<T>(rows, row, p).predict(head, y); });
  for (Index k = 0; k < head.outputs; ++k) {
    pass.set_output_deltas([&](Index, Vec<T>* z) {
      head.differentiate_prediction(z, k, splat(y ? y.scale[k] : T(1)));
    });
    if (!pass.backward()) return;
    const Matrix<T> delta = pass.stage(0).delta;
    for (Index i = 0; i < rows.count; ++i) {
      T* to = out + (rows[i] * head.columns() + k + head.binary()) * features;
      if (!write_derivatives(delta.at(i), x.scale, features, to)) throw Overflow(rows[i]);
      if (head.binary()) std::transform(to, to + features, to - features, std::negate<T>());
    }
  }
}

}  // namespace eigenmlp
