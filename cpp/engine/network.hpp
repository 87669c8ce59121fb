// A network: its layers' shapes, its activation and output, and where its parameters are.
#pragma once

#include <vector>

#include "activation.hpp"
#include "loss.hpp"
#include "scaling.hpp"
#include "weights.hpp"

namespace eigenmlp {

template <class T>
struct Network {
  std::vector<Layer<T>> layers;
  Activation activation = Activation::kRelu;
  T slope = 0;
  Head<T> head;
  Scaling<T> target_scaling;  // of predictions only: training is given standard targets
  // For many rows, the parameters are here instead: layer l packed at starts[l].
  T* packed = nullptr;
  std::vector<Index> starts;

  Index depth() const { return Index(layers.size()); }

  // Sets `starts`, whose last is the size of all packed layers.
  void lay_out() {
    starts.assign(1, 0);
    for (const Layer<T>& layer : layers) starts.push_back(starts.back() + layer.packed_size());
  }

  Weights<T> weights(Index l) const { return {layers[l], packed ? packed + starts[l] : nullptr}; }
};

}  // namespace eigenmlp
