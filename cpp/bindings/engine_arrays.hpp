// Views of Python's arrays for the engine. Python has explained any mistake by now; the checks
// here only protect memory.
#pragma once

#include <pybind11/numpy.h>

#include "engine/network.hpp"

namespace eigenmlp {

namespace py = pybind11;

// object.name, looked up by an interned string: a small call reads dozens of attributes.
#define EIGENMLP_FIELD(object, name)                                 \
  (object).attr([] {                                                 \
    static const py::handle key = PyUnicode_InternFromString(#name); \
    return key;                                                      \
  }())

inline void require(bool holds, const char* what) {
  if (!holds) throw py::type_error(what);
}

inline py::array as_array(py::handle object) {
  require(py::isinstance<py::array>(object), "expected a NumPy array");
  return py::reinterpret_borrow<py::array>(object);
}

template <class T>
bool holds(const py::array& array) {
  return py::isinstance<py::array_t<T>>(array);
}

template <class T>
bool is_aligned(const void* data) {
  return reinterpret_cast<std::uintptr_t>(data) % alignof(T) == 0;
}

// Keeps every array that the engine points into alive, whatever other threads do meanwhile.
class Borrowed {
 public:
  Borrowed() { arrays_.reserve(16); }

  py::array array(py::handle object) { return arrays_.emplace_back(as_array(object)); }

  // `size` contiguous values, writable unless T is const. None gives null.
  template <class T>
  T* values(py::handle object, Index size) {
    if (object.is_none()) return nullptr;
    const py::array a = array(object);
    require(holds<std::remove_const_t<T>>(a) && (a.flags() & py::array::c_style) &&
                is_aligned<T>(a.data()) && a.size() == size &&
                (std::is_const_v<T> || a.writeable()),
            "an array has the wrong type, layout or size");
    return static_cast<T*>(const_cast<void*>(a.data()));
  }

  // Any number of values, each in [0, bound).
  template <class T>
  std::pair<T*, Index> numbers(py::handle object, Index bound) {
    if (object.is_none()) return {nullptr, 0};
    const Index size = as_array(object).size();
    T* data = values<T>(object, size);
    std::uint32_t largest = 0;
    for (Index i = 0; i < size; ++i) largest = std::max(largest, std::uint32_t(data[i]));
    require(size == 0 || largest < bound, "a row or class number is out of range");
    return {data, size};
  }

  RandomStream stream(py::handle state) {
    return RandomStream(values<std::uint32_t>(as_array(state), RandomStream::kStateSize));
  }

 private:
  std::vector<py::array> arrays_;
};

template <class T, class... Types>
Convert<T> converter_among(const py::array& array) {
  Convert<T> found = nullptr;
  require(((holds<Types>(array) && (found = convert<Types, T>)) || ...), "unsupported dtype");
  return found;
}

template <class T>
Convert<T> converter(const py::array& array) {
  return converter_among<T, T, float, double, std::int64_t, std::int32_t, std::int16_t, std::int8_t,
                         std::uint64_t, std::uint32_t, std::uint16_t, std::uint8_t, bool>(array);
}

// X is a 2-D array, or a CSR matrix.
template <class T>
Features<T> view_features(py::handle X, Index columns, Borrowed& borrowed) {
  Features<T> x;
  const bool dense = py::isinstance<py::array>(X);
  const py::array values = dense ? borrowed.array(X) : borrowed.array(X.attr("data"));
  require(values.ndim() == (dense ? 2 : 1), "X has the wrong number of dimensions");
  x.values = static_cast<const char*>(values.data());
  x.value_stride = values.strides(values.ndim() - 1);
  x.read = converter<T>(values);
  if (dense) {
    x.rows = values.shape(0);
    x.columns = values.shape(1);
    x.row_stride = values.strides(0);
    x.native = x.read == convert<T, T> && x.value_stride == sizeof(T) && is_aligned<T>(x.values) &&
               x.row_stride % Index(sizeof(T)) == 0;
  } else {
    const py::array starts = borrowed.array(X.attr("indptr"));
    const py::array numbers = borrowed.array(X.attr("indices"));
    std::tie(x.rows, x.columns) = X.attr("shape").cast<std::pair<Index, Index>>();
    x.read_index = converter_among<Index, std::int32_t, std::int64_t>(starts);
    require(x.read_index == converter_among<Index, std::int32_t, std::int64_t>(numbers) &&
                (starts.flags() & numbers.flags() & py::array::c_style) &&
                starts.size() == x.rows + 1,
            "X is a malformed sparse matrix");
    x.row_starts = static_cast<const char*>(starts.data());
    x.column_numbers = static_cast<const char*>(numbers.data());
    x.index_size = starts.itemsize();
    x.entries = std::min(numbers.size(), values.size());
  }
  require(x.rows > 0 && x.columns == columns, "X has the wrong shape");
  return x;
}

// `Value` is const T for a network that is only read.
template <class T, class Value>
Network<T> view_network(const py::list& coefs, const py::list& intercepts, int activation,
                        double slope, int link, Borrowed& borrowed) {
  require(coefs.size() == intercepts.size(), "expected an intercept for each layer");
  require(unsigned(activation) <= unsigned(Activation::kSilu), "unknown activation");
  Network<T> network;
  network.layers.reserve(coefs.size());
  for (std::size_t l = 0; l < coefs.size(); ++l) {
    const py::array coef = as_array(coefs[l]);
    require(coef.ndim() == 2 && coef.size() > 0 &&
                (l == 0 || coef.shape(0) == network.layers.back().fan_out) &&
                !intercepts[l].is_none(),
            "the layers' shapes do not chain");
    network.layers.push_back(
        {coef.shape(0), coef.shape(1), const_cast<T*>(borrowed.values<Value>(coef, coef.size())),
         const_cast<T*>(borrowed.values<Value>(intercepts[l], coef.shape(1)))});
  }
  network.activation = Activation(activation);
  // The tile reads a leaky unit's side from the sign of its output, which needs a slope.
  if (network.activation == Activation::kLeakyRelu && T(slope) == 0) {
    network.activation = Activation::kRelu;
  }
  network.slope = T(slope);
  network.head = {Link(link), network.layers.back().fan_out, T(slope)};
  return network;
}

// Layers of the same shapes over one flat array: all weights, then all intercepts.
template <class T>
std::vector<Layer<T>> view_flat(std::vector<Layer<T>> layers, py::handle flat, Borrowed& borrowed) {
  Index size = 0;
  for (const Layer<T>& layer : layers) size += (1 + layer.fan_in) * layer.fan_out;
  T* next = borrowed.values<T>(as_array(flat), size);
  for (Layer<T>& layer : layers)
    layer.coef = std::exchange(next, next + layer.fan_in * layer.fan_out);
  for (Layer<T>& layer : layers) layer.intercept = std::exchange(next, next + layer.fan_out);
  return layers;
}

// `batch` is an eigenmlp.engine.Samples.
template <class T>
Samples<T> view_samples(py::handle batch, const Network<T>& network, Borrowed& borrowed) {
  Samples<T> samples{
      view_features<T>(EIGENMLP_FIELD(batch, X), network.layers[0].fan_in, borrowed)};
  const Index rows = samples.features.rows;
  const Head<T>& head = network.head;
  const py::array y = as_array(EIGENMLP_FIELD(batch, y));
  if (holds<std::int32_t>(y)) {
    const Index classes = std::max<Index>(2, head.outputs);
    require(head.target_count() == 1 && y.size() == rows, "expected a class number for each row");
    samples.labels = borrowed.numbers<const std::int32_t>(y, classes).first;
    samples.class_weights = borrowed.values<const T>(EIGENMLP_FIELD(batch, class_weights), classes);
  } else {
    require(head.link != Link::kSoftmax, "softmax needs class numbers");
    samples.targets = borrowed.values<const T>(y, rows * head.outputs);
  }
  require(samples.targets || head.loss == Loss::kLog, "class numbers need the log loss");
  samples.weights = borrowed.values<const T>(EIGENMLP_FIELD(batch, weights), rows);
  return samples;
}

}  // namespace eigenmlp
