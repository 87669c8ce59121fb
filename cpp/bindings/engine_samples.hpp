// Views of Python's data: X, and a Samples record.
#pragma once

#include "engine_lookups.hpp"
#include "engine_network.hpp"

namespace eigenmlp {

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
void view_matrix(py::handle X, Features<T>& x, Borrowed& borrowed) {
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
}

// X is a matrix, or a Lookups record.
template <class T>
Features<T> view_features(py::handle X, const NetworkView<T>& view, Borrowed& borrowed) {
  Features<T> x;
  py::isinstance<py::tuple>(X) ? view_lookups(X, x, borrowed) : view_matrix(X, x, borrowed);
  require(!(x.lookups && view.feature_scaling), "lookups are not standardised");
  require(x.rows > 0 && x.columns == view.network.layers[0].fan_in, "X has the wrong shape");
  x.scale_by(view.feature_scaling);
  return x;
}

// `batch` is a Samples record.
template <class T>
Samples<T> view_samples(py::handle batch, const NetworkView<T>& view, Borrowed& borrowed) {
  Samples<T> samples{view_features<T>(EIGENMLP_FIELD(batch, X), view, borrowed)};
  const Index rows = samples.features.rows;
  const Head<T>& head = view.network.head;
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

// The rows that a Samples record names, or all of them. `Number` is const if they are only read.
template <class Number>
std::pair<Number*, Index> view_rows(py::handle batch, Index rows, Borrowed& borrowed) {
  const py::object order = EIGENMLP_FIELD(batch, rows);
  if (order.is_none()) return {nullptr, rows};
  return borrowed.numbers<Number>(order, rows);
}

}  // namespace eigenmlp
