// A network: its layers' shapes, where their parameters are, and what a row costs.
#pragma once

#include <vector>

#include "activation.hpp"
#include "loss.hpp"
#include "samples.hpp"
#include "team.hpp"

namespace eigenmlp {

template <class T>
struct Network {
  std::vector<Layer<T>> layers;
  Activation activation = Activation::kRelu;
  T slope = 0;
  Head<T> head;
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

  // How many values a row holds in all layers together.
  Index row_values(const Features<T>& x) const {
    Index values = Index(x.values_per_row());
    for (const Layer<T>& layer : layers) values += padded<T>(layer.fan_out);
    return values;
  }

  // How many rows go through the layers together. Enough to pay for fetching the weights, and
  // no more, so that a small network's activations stay in the nearest cache.
  Index chunk_rows(const Features<T>& x) const {
    const Index row_bytes = row_values(x) * Index(sizeof(T));
    return row_bytes <= 640 ? 96 : std::clamp<Index>((16 << 20) / row_bytes, 6, 240);
  }
};

// The parameters' packed form, or anything laid out like it: moments and gradients.
template <class T>
std::vector<Index> packed_starts(const std::vector<Layer<T>>& layers) {
  std::vector<Index> starts{0};
  for (const Layer<T>& layer : layers) starts.push_back(starts.back() + layer.packed_size());
  return starts;
}

template <class T>
void pack(const std::vector<Layer<T>>& layers, T* packed) {
  for (const Layer<T>& layer : layers) {
    std::fill_n(packed + layer.packed_size() - kLineValues<T>, kLineValues<T>, T(0));
    layer.pack(packed);
    packed += layer.packed_size();
  }
}

template <class T>
void unpack(const T* packed, const std::vector<Layer<T>>& layers) {
  for (const Layer<T>& layer : layers) {
    layer.unpack(packed);
    packed += layer.packed_size();
  }
}

}  // namespace eigenmlp
