// A forward pass with the samples across the lanes: each stage is units × samples, and the weights
// are what is broadcast. A layer of any width then fills its vectors. Each sum has the terms, in
// the order, that forward.hpp gives it, so both give the same bits.
#pragma once

#include "task.hpp"

namespace eigenmlp {

template <class T>
class LanePass {
 public:
  // For a task that `suits_lanes`.
  LanePass(const Task<T>& task, Index capacity) : task_(task) {
    Index units = task.network.layers[0].fan_in;
    for (const Layer<T>& layer : task.network.layers) units = std::max(units, layer.fan_out);
    // A strip of samples goes through all layers, back and forth between two stages.
    const Index size = (1 + padded<T>(units)) * kStride;
    const Index stride = Matrix<T>::stride_for(capacity);
    memory_ = Buffer<T>(2 * size + task.network.head.outputs * stride);
    // A row of ones above each meets the intercepts, which are row 0 of the packed weights.
    for (int i : {0, 1}) stages_[i] = std::fill_n(memory_.data() + i * size, kStride, T(1));
    sums_ = {memory_.data() + 2 * size, stride};
  }

  // The last layer's: outputs × samples.
  Matrix<T> sums() const { return sums_; }

  // `input` is count × units.
  EIGENMLP_FLATTEN void forward(Matrix<T> input, Index count, Lookahead lookahead) const {
    const Network<T>& network = task_.network;
    for_each_panel<T>(count, tuning::kPanelVectors, [&](Panel strip) {
      for (Index i = 0; i < strip.width; i += kLanes<T>) {
        const Index row = strip.column + i;
        for (Index k = 0; k < network.layers[0].fan_in; k += kLanes<T>) {
          transpose(input.at(row, k), input.stride, count - row, stages_[0] + k * kStride + i,
                    kStride);
        }
      }
      const Index last = network.depth() - 1;
      for (Index l = 0; l < last; ++l) {
        run_layer(l, strip.vectors, {stages_[1 - l % 2], kStride}, &lookahead);
      }
      run_layer(last, strip.vectors, {sums_.at(0, strip.column), sums_.stride}, &lookahead);
    });
  }

 private:
  static constexpr Index kStride = tuning::kWidestPanel * kLanes<T>;

  // a′ᵀ = f([b; W]ᵀ·[1; aᵀ])
  EIGENMLP_INLINE void run_layer(Index l, Index vectors, Matrix<T> out,
                                 Lookahead* lookahead) const {
    const Weights<T> weights = task_.network.weights(l);
    const Units<T> f = task_.units(l);
    const Matrix<const T> in{stages_[l % 2] - kStride, kStride};
    const Index fan_in = weights.layer.fan_in, fan_out = weights.layer.fan_out;
    for_each_panel<T>(fan_out, tuning::kPanelVectors, [&](Panel panel) {
      const Matrix<T> c{out.at(panel.column), out.stride};
      Product<T> product{weights.intercepts(panel), 1, panel.width, in, {}, c, 1 + fan_in};
      product.finish = f.forward_finish();
      product.slope = f.slope;
      product.lookahead = lookahead;
      multiply(product, vectors, 0, std::min(panel.width, fan_out - panel.column));
    });
    if (f.fused()) return;
    activate<T>(f.activation, f.slope, out, nullptr, {0, vectors, vectors * kLanes<T>}, 0, fan_out);
  }

  const Task<T>& task_;
  Buffer<T> memory_;
  T* stages_[2];
  Matrix<T> sums_;
};

}  // namespace eigenmlp
