// The packed parameters in blocks, each of which has its gradient worked out and applied at once.
#pragma once

#include "optimizer.hpp"
#include "state.hpp"
#include "task.hpp"

namespace eigenmlp {

// Rows [row, end) of one panel of a layer.
struct ParameterBlock {
  Panel panel;
  Index row, end;
  Index offset;  // in the packed parameters
  Index number;  // among all blocks
};

template <class T>
class Descent {
 public:
  Descent(const Task<T>& task, const PackedState<T>& state)
      : network_(task.network), state_(state) {
    Index count = 0;
    cuts_.reserve(network_.depth());
    for (Index l = 0; l < network_.depth(); ++l) {
      const Index rows = 1 + network_.layers[l].fan_in;
      const Index vectors = vectors_for<T>(network_.layers[l].fan_out);
      const bool whole = l == 0 && !task.input.reads_all_weights;
      const Index height = whole ? rows : even_block_rows(rows, tuning::kGradientBlockRows);
      cuts_.push_back({height, ceil_div(rows, height), count});
      count += cuts_.back().count * ceil_div(vectors, tuning::kPanelVectors);
      largest_ = std::max(largest_, height * std::min(tuning::kWidestPanel, vectors) * kLanes<T>);
    }
    squares_.resize(count);
  }

  // The most values in a block.
  Index largest_block() const { return largest_; }

  // Calls f(block) on one share of layer l. Blocks of the same rows come together, so that their
  // activations stay in cache for all of the panels.
  template <class F>
  EIGENMLP_INLINE void for_each_block(Index l, Share share, F f) const {
    const Layer<T>& layer = network_.layers[l];
    const Cut cut = cuts_[l];
    for (Index i = 0; i < cut.count; ++i) {
      const Index row = i * cut.height, end = std::min(row + cut.height, 1 + layer.fan_in);
      for_each_in_share<T>(
          cut.count, layer.fan_out, share, [&](Panel panel, Index low, Index high) {
            if (i < low || i >= high) return;
            const Index start = network_.starts[l] + layer.panel_start(panel.column);
            const Index panels_before = panel.column / (tuning::kPanelVectors * kLanes<T>);
            f(ParameterBlock{panel, row, end, start + row * panel.width,
                             cut.first_number + panels_before * cut.count + i});
          });
    }
  }

  PanelArrays<T> panel_arrays(const ParameterBlock& block, T* gradient) const {
    return {block.panel, state_.weights() + block.offset, state_.moment(0) + block.offset,
            state_.moment(1) + block.offset, gradient};
  }

  // `importance` is what the step counts for in the mean of the penalty.
  EIGENMLP_INLINE void apply(const Update<T>& update, const ParameterBlock& block,
                             Gradient<T> gradient, double importance) {
    const UpdatedArrays<T> arrays{state_.weights() + block.offset, state_.moment(0) + block.offset,
                                  state_.moment(1) + block.offset, gradient};
    const Index intercepts = block.row == 0 ? block.panel.width : 0;
    if (intercepts && update.fits_intercepts()) update.template apply<true>(arrays, 0, intercepts);
    const Vec<T> squares = update.template apply<false>(
        arrays, intercepts, (block.end - block.row) * block.panel.width);
    add_squares(block, sum_lanes<T>(squares) * importance);
  }

  void add_squares(const ParameterBlock& block, double squares) {
    squares_[block.number].sum += squares;
  }

  // Σ importance·w² over the steps since the last call, each taken before its update.
  double take_squares() {
    double total = 0;
    for (Apart<double>& squares : squares_) total += std::exchange(squares.sum, 0);
    return total;
  }

 private:
  // How each panel of a layer is cut.
  struct Cut {
    Index height, count;
    Index first_number;
  };

  const Network<T>& network_;
  const PackedState<T>& state_;
  std::vector<Cut> cuts_;               // by layer
  std::vector<Apart<double>> squares_;  // by block
  Index largest_ = 0;
};

}  // namespace eigenmlp
