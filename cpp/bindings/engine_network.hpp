// A view of Python's Network record.
#pragma once

#include "engine_names.hpp"

namespace eigenmlp {

template <class T>
struct NetworkView {
  using Value = T;
  Network<T> network;
  Scaling<T> feature_scaling;  // which each view of X takes over
};

template <class T>
Scaling<T> view_scaling(py::handle record, Index columns, Borrowed& borrowed) {
  if (record.is_none()) return {};
  return {borrowed.values<const T>(as_array(EIGENMLP_FIELD(record, mean)), columns),
          borrowed.values<const T>(as_array(EIGENMLP_FIELD(record, scale)), columns)};
}

template <class T>
NetworkView<T> view_network(py::handle record, const py::list& coefs, Borrowed& borrowed) {
  const py::list intercepts = as_list(EIGENMLP_FIELD(record, intercepts));
  require(coefs.size() == intercepts.size(), "expected an intercept for each layer");
  NetworkView<T> view;
  Network<T>& network = view.network;
  network.layers.reserve(coefs.size());
  for (std::size_t l = 0; l < coefs.size(); ++l) {
    const py::array coef = as_array(coefs[l]);
    require(coef.ndim() == 2 && coef.size() > 0 &&
                (l == 0 || coef.shape(0) == network.layers.back().fan_out),
            "the layers' shapes do not chain");
    network.layers.push_back({coef.shape(0),
                              coef.shape(1),
                              {borrowed.values<const T>(coef, coef.size()),
                               borrowed.values<const T>(as_array(intercepts[l]), coef.shape(1))}});
  }
  network.activation = named(kActivations, EIGENMLP_FIELD(record, activation));
  network.slope = T(as_number<double>(EIGENMLP_FIELD(record, slope)));
  // The tile reads a leaky unit's side from the sign of its output, which needs a slope.
  if (network.activation == Activation::kLeakyRelu && network.slope == 0) {
    network.activation = Activation::kRelu;
  }
  const Index inputs = network.layers[0].fan_in, outputs = network.layers.back().fan_out;
  network.head = {named(kLinks, EIGENMLP_FIELD(record, link)), outputs, network.slope};
  view.feature_scaling = view_scaling<T>(EIGENMLP_FIELD(record, feature_scaling), inputs, borrowed);
  network.target_scaling =
      view_scaling<T>(EIGENMLP_FIELD(record, target_scaling), outputs, borrowed);
  return view;
}

inline py::list coefs_of(py::handle record) {
  const py::list coefs = as_list(EIGENMLP_FIELD(record, coefs));
  require(!coefs.empty(), "a network needs a layer");
  return coefs;
}

// Returns f(view), in the precision of the network's first array.
template <class F>
py::object with_network(py::handle record, Borrowed& borrowed, F f) {
  const py::list coefs = coefs_of(record);
  return holds<float>(as_array(coefs[0])) ? f(view_network<float>(record, coefs, borrowed))
                                          : f(view_network<double>(record, coefs, borrowed));
}

}  // namespace eigenmlp
