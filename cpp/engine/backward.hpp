// One layer going back: its inputs' deltas δ = (δ′·Wᵀ) ∘ f′, and its gradient [1 a]ᵀ·δ′.
#pragma once

#include "activation.hpp"
#include "narrow.hpp"
#include "runner.hpp"
#include "stage.hpp"
#include "weights.hpp"

namespace eigenmlp {

// One thread's share of a layer.
template <class T>
struct Backward {
  Weights<T> weights;
  Units<T> units;  // f, which made the layer's inputs
  const Stage<T>& in;
  Matrix<T> next;  // δ′
  Index rows;
  Worker<T> worker;

  void run() const {
    !weights.packed&& rows < tuning::kRowsWorthATranspose ? by_dots() : by_tiles();
  }

 private:
  // Calls compute(product, panel, first, row, end), which is to supply b: rows `first` on of Wᵀ.
  template <class Compute>
  EIGENMLP_INLINE void for_each_product(Index block_depth, Compute compute) const {
    const Layer<T>& layer = weights.layer;
    for_each_block<T>(layer.fan_out, block_depth, [&](Index first, Index depth) {
      for_each_in_share<T>(
          rows, layer.fan_in, worker.share, [&](Panel panel, Index row, Index end) {
            if (worker.stopped_after((end - row) * panel.vectors * depth)) return;
            const Matrix<T> c{in.delta.at(0, panel.column), in.delta.stride};
            const Matrix<const T> start{first == 0 ? nullptr : c.data, c.stride};
            Product<T> product{next.at(0, first), next.stride, 1, {}, start, c, depth};
            if (first + depth == layer.fan_out) product.finish = units.backward_finish();
            if (product.finish != Finish::kNone) {
              product.gate = (units.fused() ? in.a.data : in.derivatives) + panel.column;
              product.slope = units.slope;
            }
            compute(product, panel, first, row, end);
          });
    });
  }

  EIGENMLP_FLATTEN void by_tiles() const {
    for_each_product(tuning::kBlockDepth,
                     [&](Product<T>& product, Panel panel, Index first, Index row, Index end) {
                       weights.transpose_to(worker.scratch, panel, first, first + product.depth);
                       product.b = {worker.scratch, panel.width};
                       multiply(product, panel.vectors, row, end);
                     });
  }

  // A column of Wᵀ is a row of the unpacked W, which a few rows can read where it lies.
  EIGENMLP_FLATTEN void by_dots() const {
    const Layer<T>& layer = weights.layer;
    for_each_product(layer.fan_out, [&](const Product<T>& product, Panel panel, Index, Index row,
                                        Index end) {
      const Matrix<const T> w{layer.arrays.coef + panel.column * layer.fan_out, layer.fan_out};
      multiply_by_rows(product, w, std::min(panel.width, layer.fan_in - panel.column), row, end);
    });
  }
};

// Rows [row, end) of one packed panel of a layer's gradient. Row 0 is the intercepts'.
template <class T>
struct GradientBlock {
  Panel panel;
  Index row, end;
  T* to;
  bool add;  // to what is there
};

// `a` and `delta` have `samples` rows, and the layer has `fan_out` outputs.
template <class T>
EIGENMLP_FLATTEN void dense_gradient(const GradientBlock<T>& block, Matrix<T> a, Matrix<T> delta,
                                     Index samples, Index fan_out, T* scratch) {
  const Panel panel = block.panel;
  const Index rows = block.end - block.row, columns = std::min(panel.width, fan_out - panel.column);
  for_each_block<T>(samples, tuning::kBlockDepth, [&](Index first, Index depth) {
    const Matrix<const T> b{delta.at(first, panel.column), delta.stride};
    const Matrix<const T> start{block.add || first > 0 ? block.to : nullptr, panel.width};
    const Matrix<T> c{block.to, panel.width};
    const Product<T> product{a.at(first, block.row - 1), 1, a.stride, b, start, c, depth};
    suits_transposing<T>(rows, columns, depth)
        ? multiply_transposed(product, panel, rows, columns, scratch)
        : multiply(product, panel.vectors, 0, rows);
  });
}

}  // namespace eigenmlp
