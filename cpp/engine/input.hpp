// The first layer, which alone meets the caller's data. input_kinds.hpp lists its kinds.
#pragma once

#include "backward.hpp"
#include "forward.hpp"
#include "optimizer.hpp"
#include "samples.hpp"

namespace eigenmlp {

// What plans need to know of a kind, before any row is read.
struct InputTraits {
  Index values_per_row;    // once gathered, on average
  Work product_work;       // of one row, for each vector of the layer's outputs
  Index matrix_columns;    // that it gathers into stage 0 of the workspace
  bool reads_all_weights;  // for every row. If not, a block of its gradient is a whole panel
  bool updates_itself;     // from the gradient of one pass, so a step cannot be cut into shards
};

// One whole packed panel: its parameters, their moments and their gradient.
template <class T>
struct PanelArrays {
  Panel panel;
  T *w, *m, *v, *gradient;
};

// A kind also has `static InputTraits traits(features)`, and is built from the features and the
// matrix of stage 0.
template <class T>
class InputLayer {
 public:
  virtual ~InputLayer() = default;

  // Reads, checks and standardises the rows that the next two work on. `layer_work` is what
  // decides how many threads share those.
  virtual void gather(Rows rows, Runner& runner, Work layer_work) = 0;
  virtual void forward(const Forward<T>& job) const = 0;
  // What is likely to be gathered next, where fetching it early pays.
  virtual Lookahead lookahead() const { return {}; }
  // `delta` is that of the layer's sums, which are `fan_out` wide.
  virtual void gradient(const GradientBlock<T>& block, Matrix<T> delta, Index fan_out,
                        T* scratch) const = 0;
  // For a kind that updates itself, after `gradient`. Returns Σ w² of the weights that it
  // penalised.
  virtual double update(const Update<T>&, const PanelArrays<T>&) const { return 0; }
};

}  // namespace eigenmlp
