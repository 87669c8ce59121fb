// One layer going forward: a′ = f(a·W + b).
#pragma once

#include "activation.hpp"
#include "narrow.hpp"
#include "runner.hpp"
#include "sparse.hpp"
#include "stage.hpp"
#include "weights.hpp"

namespace eigenmlp {

// One thread's share of a layer. It knows the cuts, the weights and the activation, and leaves the
// product itself to its caller.
template <class T>
struct Forward {
  Weights<T> weights;
  Units<T> units;
  std::uint32_t dropout_key;
  const Stage<T>& out;
  Index rows;
  Worker<T> worker;

  // Calls compute(product, panel, row, end) for each block of each panel. `in` is the product's a.
  template <class Compute>
  EIGENMLP_INLINE void run(Matrix<T> in, Index block_depth, Index panel_vectors,
                           Compute compute) const {
    const Layer<T>& layer = weights.layer;
    for_each_block<T>(layer.fan_in, block_depth, [&](Index first, Index depth) {
      const bool last = first + depth == layer.fan_in;
      const auto run_panel = [&](Panel panel, Index row, Index end) {
        if (worker.stopped_after((end - row) * panel.vectors * depth)) return;
        const Matrix<T> c{out.a.at(0, panel.column), out.a.stride};
        const Matrix<const T> start = first == 0 ? Matrix<const T>{weights.intercepts(panel), 0}
                                                 : Matrix<const T>{c.data, c.stride};
        Product<T> product{in.at(0, first), in.stride, 1,    weights.rows(panel, first),
                           start,           c,         depth};
        product.slope = units.slope;
        if (last) product.finish = units.forward_finish();
        compute(product, panel, row, end);
        if (last && !units.fused()) finish_apart(panel, row, end);
      };
      for_each_in_share<T>(rows, layer.fan_out, worker.share, run_panel, panel_vectors);
    });
  }

  // Points a product at a padded copy of its unpacked weights, which lie side by side there.
  EIGENMLP_INLINE void copy_weights(Product<T>& product, Panel panel) const {
    T* copy = worker.scratch;
    const Index columns = weights.readable(panel);
    if (product.start.stride == 0) {  // the intercepts
      copy_to_panel(product.start, 1, columns, panel, copy);
      product.start.data = copy;
    }
    copy_to_panel(product.b, product.depth, columns, panel, copy + panel.width);
    product.b = {copy + panel.width, panel.width};
  }

 private:
  void finish_apart(Panel panel, Index row, Index end) const {
    activate(units.activation, units.slope, out.a, out.derivatives, panel, row, end);
    if (units.dropout > 0)
      drop(units.dropout, dropout_key, out.a, out.derivatives, panel, row, end);
  }
};

template <class T>
EIGENMLP_FLATTEN void forward_by_tiles(const Forward<T>& job, Matrix<T> in, Lookahead* lookahead) {
  job.run(in, tuning::kBlockDepth, tuning::kPanelVectors,
          [&](Product<T>& product, Panel panel, Index row, Index end) {
            if (!job.weights.packed) job.copy_weights(product, panel);
            product.lookahead = lookahead;
            multiply(product, panel.vectors, row, end);
          });
}

template <class T>
Index in_place_depth(const Layer<T>& layer) {
  const bool large = layer.fan_in * layer.fan_out * Index(sizeof(T)) > tuning::kLargeLayerBytes;
  return large ? tuning::kInPlaceBlockDepth : tuning::kBlockDepth;
}

// A few rows read unpacked weights where they lie, but for a last panel that needs padding.
template <class T>
EIGENMLP_FLATTEN void forward_in_place(const Forward<T>& job, Matrix<T> in) {
  job.run(in, in_place_depth(job.weights.layer), tuning::widest_panel(job.rows),
          [&](Product<T>& product, Panel panel, Index row, Index end) {
            if (job.weights.readable(panel) < panel.width) job.copy_weights(product, panel);
            multiply(product, panel.vectors, row, end);
          });
}

template <class T>
bool suits_listing(const T* row, const Layer<T>& layer) {
  if (kListsByVector<T>) return true;  // then listing costs no more than counting
  Word<T> zeros = 0;
  for (Index k = 0; k < layer.fan_in; ++k) zeros += row[k] == 0;
  return tuning::listing_pays(Index(zeros), layer.fan_in, vectors_for<T>(layer.fan_out));
}

// One row takes as long as its weights take to read, so those that meet a zero are not read. An
// image is mostly zeros, and so is what a trained ReLU layer puts out.
template <class T>
EIGENMLP_FLATTEN void forward_one_row(const Forward<T>& job, Matrix<T> in) {
  std::uint32_t numbers[tuning::kBlockDepth + kLanes<T>];
  T values[tuning::kBlockDepth + kLanes<T>];
  Terms<T, std::uint32_t> terms{numbers, values, 0, 0};
  const T* listed = nullptr;
  job.run(in, in_place_depth(job.weights.layer), tuning::kOneRowPanelVectors,
          [&](const Product<T>& product, Panel panel, Index, Index) {
            if (std::exchange(listed, product.a) != product.a) {
              terms.end = list_nonzeros(product.a, product.depth, numbers, values);
            }
            multiply_terms<true, tuning::kOneRowPanelVectors>(
                [&](Index) { return terms; }, product, panel, job.weights.readable(panel), 0, 1);
          });
}

template <class T>
EIGENMLP_FLATTEN void forward_by_dots(const Forward<T>& job, Matrix<T> in) {
  job.run(in, tuning::kBlockDepth, tuning::kPanelVectors,
          [&](const Product<T>& product, Panel, Index row, Index end) {
            multiply_by_dots(product, job.weights.layer.fan_out, row, end, job.worker.scratch);
          });
}

template <class T>
void forward_dense(const Forward<T>& job, Matrix<T> in, Lookahead* lookahead = nullptr) {
  // Dot products go kLanes rows at a time. Only a prediction must round alike for any number.
  const bool trains_on_few = job.weights.packed && job.out.delta.data &&
                             job.rows < tuning::kRowsWorthDots &&
                             job.weights.layer.fan_out >= tuning::kColumnsWorthASquare;
  if (suits_dot_products(job.weights.layer) && !trains_on_few) return forward_by_dots(job, in);
  if (!job.weights.packed && job.rows == 1 && suits_listing(in.data, job.weights.layer))
    return forward_one_row(job, in);
  if (!job.weights.packed && job.rows < tuning::kRowsWorthACopy) return forward_in_place(job, in);
  forward_by_tiles(job, in, lookahead);
}

}  // namespace eigenmlp
