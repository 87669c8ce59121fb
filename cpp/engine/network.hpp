// A network: its layers' shapes, where their parameters are, and what a row costs.
#pragma once

#include <vector>

#include "activation.hpp"
#include "layer.hpp"
#include "loss.hpp"
#include "samples.hpp"

namespace eigenmlp {

template <class T>
struct Network {
  std::vector<Layer<T>> layers;
  Activation activation = Activation::kRelu;
  T slope = 0;
  Head<T> head;
  Scaling<T> target_scaling;  // of predictions only: training is given standard targets
  // While training, the parameters are here instead: layer l packed at starts[l].
  T* packed = nullptr;
  std::vector<Index> starts;

  Index depth() const { return Index(layers.size()); }

  // The cost of one row in layer l, going forward.
  Work row_work(Index l, const Features<T>& x) const {
    // A sparse product loads a vector of weights for each multiply-add, and loads are slower.
    const Work inputs = l > 0 ? layers[l].fan_in : x.values_per_row() * (x.sparse() ? 4 : 1);
    const Work finishing = is_piecewise_linear(activation) && l + 1 < depth() ? 2 : 20;
    return (inputs + finishing) * Work(vectors_for<T>(layers[l].fan_out));
  }

  Work row_work(const Features<T>& x) const {
    Work work = 0;
    for (Index l = 0; l < depth(); ++l) work += row_work(l, x);
    return work;
  }

  // The cost of layer l's update.
  Work update_work(Index l) const { return Work(layers[l].packed_size() / kLanes<T>) * 20; }

  // How many values a row holds in all layers together.
  Index row_values(const Features<T>& x) const {
    Index values = Index(x.values_per_row());
    for (const Layer<T>& layer : layers) values += padded<T>(layer.fan_out);
    return values;
  }

  // With this many rows, the activations are about as large as the parameters.
  Index balanced_rows(const Features<T>& x) const {
    Index parameters = 0;
    for (const Layer<T>& layer : layers) parameters += layer.packed_size();
    return parameters / row_values(x);
  }

  // How many rows go through the layers together: few enough to stay in cache, unless it takes
  // more to pay for fetching the weights.
  Index chunk_rows(const Features<T>& x) const {
    const Index row_bytes = row_values(x) * Index(sizeof(T));
    const Index wanted = std::max((256 << 10) / row_bytes, 2 * balanced_rows(x));
    const Index most = std::max<Index>((16 << 20) / row_bytes, 6);
    return std::min(std::clamp<Index>(round_up(wanted, 24), 48, 240), most);
  }
};

}  // namespace eigenmlp
