// What rows go through a network for, and what that costs. Plans are made from these estimates.
#pragma once

#include "input_kinds.hpp"
#include "network.hpp"

namespace eigenmlp {

enum class Purpose {
  kPredict,        // forward only
  kTrain,          // back to the first layer's sums, for the gradient
  kDifferentiate,  // back to the inputs, once for each output
};

template <class T>
struct Task {
  const Network<T>& network;
  const Samples<T>& samples;
  Purpose purpose;
  T dropout = 0;
  InputTraits input = input_traits(samples.features);

  // Of layer l. The last layer puts out its sums as they are.
  Units<T> units(Index l) const {
    if (l + 1 == network.depth()) return {};
    return {network.activation, network.slope, dropout};
  }

  // The cost of one row in layer l, going forward.
  Work forward_work(Index l) const {
    return product_work(l, l > 0 ? Work(network.layers[l].fan_in) : input.product_work);
  }
  // Going back, the first layer is dense too.
  Work backward_work(Index l) const { return product_work(l, Work(network.layers[l].fan_in)); }

  // The cost of one row in all its products.
  Work row_work() const {
    const Work forward = sum_layers([&](Index l) { return forward_work(l); });
    if (purpose == Purpose::kPredict) return forward;
    if (purpose == Purpose::kTrain) return 3 * forward;
    return forward +
           Work(network.head.outputs) * sum_layers([&](Index l) { return backward_work(l); });
  }

  Work update_work(Index l) const {
    return Work(network.layers[l].packed_size() / kLanes<T>) * tuning::kUpdateWork;
  }
  Work update_work() const {
    return sum_layers([&](Index l) { return update_work(l); });
  }

  // The cost of one training step on `rows` rows, or else of a sweep over them.
  Work work(Index rows) const {
    if (purpose == Purpose::kTrain) return row_work() * Work(rows) + update_work();
    return row_work() * Work(rows + tuning::kRowsPerFetch);
  }

  // What decides how many threads share layer l. It is the same for all of the layer's products,
  // so that a thread finds its weights in its own cache.
  struct SharedWork {
    Work per_row, fixed;
    Work of(Index rows) const { return per_row * Work(rows) + fixed; }
  };
  SharedWork shared_work(Index l, bool has_team) const {
    // Fetching the weights costs something even for one row, unless the row needs few of them.
    const bool all_weights = l > 0 || purpose != Purpose::kPredict || input.reads_all_weights;
    const Work fixed = all_weights ? update_work(l) / tuning::kFetchesPerUpdate : 0;
    const Work per_row = purpose == Purpose::kDifferentiate ? backward_work(l) : forward_work(l);
    if (has_team && vectors_for<T>(network.layers[l].fan_out) <= tuning::kWidestPanel) {
      return {per_row / tuning::kOnePanelReluctance, fixed / tuning::kOnePanelReluctance};
    }
    return {per_row, fixed};
  }

  // How many threads can share layer l. Those that share a panel each fetch all its weights.
  Index most_shares(Index l, Index rows) const {
    const Index panels = ceil_div(vectors_for<T>(network.layers[l].fan_out), tuning::kPanelVectors);
    return std::max<Index>(2, panels * std::max<Index>(1, rows / tuning::kFewestRowsInAShare));
  }

  // Whether a prediction from packed weights is cheaper with the samples across the lanes.
  bool suits_lanes() const {
    if (purpose != Purpose::kPredict || !input.reads_all_weights) return false;
    Work saved = tuning::kTransposeWork *
                 Work(vectors_for<T>(network.head.outputs) - vectors_for<T>(input.matrix_columns));
    for (const Layer<T>& layer : network.layers) {
      // Dot products round otherwise, and a row's answer is not to depend on the rows beside it.
      if (suits_dot_products(layer) || std::max(layer.fan_in, layer.fan_out) > tuning::kBlockDepth)
        return false;
      saved += Work(layer.fan_in * (padded<T>(layer.fan_out) - layer.fan_out) - layer.fan_out) /
               kLanes<T>;
    }
    return saved > 0;
  }

  Index packed_size() const {
    return sum_layers([&](Index l) { return network.layers[l].packed_size(); });
  }

  // With this many rows, the activations are about as large as the parameters.
  Index balanced_rows() const { return packed_size() / row_values(); }

  // How many rows go through the layers together: few enough to stay in cache, unless it takes
  // more to pay for fetching the weights.
  Index block_rows() const {
    using namespace tuning;
    const Index row_bytes = row_values() * Index(sizeof(T));
    const Index wanted =
        std::max(kSampleBlockBytes / row_bytes, kActivationsPerParameter * balanced_rows());
    const Index most = std::max(kLargestSampleBlockBytes / row_bytes, kFewestWideSamples);
    return std::min(
        std::clamp(round_up(wanted, kWholeTiles), kFewestBlockSamples, kMostBlockSamples), most);
  }

 private:
  template <class F>
  auto sum_layers(F f) const {
    decltype(f(0)) sum = 0;
    for (Index l = 0; l < network.depth(); ++l) sum += f(l);
    return sum;
  }

  Work product_work(Index l, Work terms) const {
    const bool fused = is_piecewise_linear(network.activation) && l + 1 < network.depth();
    const Work finish = fused ? tuning::kFusedFinishWork : tuning::kSmoothFinishWork;
    return (terms + finish) * Work(vectors_for<T>(network.layers[l].fan_out));
  }

  // How many values a row holds in all layers together.
  Index row_values() const {
    const Index derivatives = purpose == Purpose::kDifferentiate ? network.layers[0].fan_in : 0;
    return input.values_per_row + derivatives +
           sum_layers([&](Index l) { return padded<T>(network.layers[l].fan_out); });
  }
};

}  // namespace eigenmlp
