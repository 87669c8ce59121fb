// Turns a forward pass into the caller's rows of predictions, labels or hidden activations.
#pragma once

#include "pass.hpp"

namespace eigenmlp {

// The network's own arithmetic overflowed on a row.
struct Overflow : std::runtime_error {
  explicit Overflow(Index row) : std::runtime_error("overflow"), row(row) {}
  Index row;
};

// One vector for each column, of rows that lie one to a lane.
template <class T>
struct Lanes {
  Vec<T>* p;
  Index first, count;  // the rows' numbers

  Lanes(Rows rows, Index row, Vec<T>* p)
      : p(p), first(rows[row]), count(std::min(kLanes<T>, rows.count - row)) {}

  void check(Index columns) const {
    Vec<T> finite{};  // p − p is 0, or else NaN
    for (Index k = 0; k < columns; ++k) finite += p[k] - p[k];
    if (!any_lane(finite != Vec<T>{})) return;
    for (Index i = 0; i < count; ++i) {
      if (finite[i] != 0) throw Overflow(first + i);
    }
  }

  // Sums to checked predictions.
  void predict(const Head<T>& head, Scaling<T> y) const {
    head.predict(p);
    for (Index k = 0; y && k < head.outputs; ++k) p[k] = p[k] * y.scale[k] + y.mean[k];
    check(head.outputs);
  }

  void write(Index columns, T* out) const {
    T* to = out + first * columns;
    if (count == kLanes<T>) return interleave(p, columns, to);
    for (Index k = 0; k < columns; ++k) {
      for (Index i = 0; i < count; ++i) to[i * columns + k] = p[k][i];
    }
  }
};

// With more `columns` than outputs, the one output p becomes 1 − p and p.
template <class T>
void write_predictions(Pass<T>& pass, const Network<T>& network, Index columns, T* out) {
  pass.read_sums([&](Index row, Vec<T>* p) {
    const Lanes<T> lanes(pass.rows(), row, p);
    lanes.predict(network.head, network.target_scaling);
    if (columns > network.head.outputs) p[1] = std::exchange(p[0], T(1) - p[0]);
    lanes.write(columns, out);
  });
}

template <class T>
void write_logarithms(Pass<T>& pass, const Head<T>& head, T* out) {
  pass.read_sums([&](Index row, Vec<T>* p) {
    const Lanes<T> lanes(pass.rows(), row, p);
    head.predict_logarithms(p);
    lanes.check(head.columns());
    lanes.write(head.columns(), out);
  });
}

template <class T>
void write_labels(Pass<T>& pass, const Head<T>& head, Index* out) {
  pass.read_sums([&](Index row, Vec<T>* p) {
    const Lanes<T> lanes(pass.rows(), row, p);
    lanes.predict(head, {});
    const Vec<T> labels = head.label(p);
    for (Index i = 0; i < lanes.count; ++i) out[lanes.first + i] = Index(labels[i]);
  });
}

template <class T>
void write_activations(Matrix<T> a, Rows rows, Index width, T* out) {
  for (Index i = 0; i < rows.count; ++i) {
    if (!all_within(a.at(i), width, std::numeric_limits<T>::max())) throw Overflow(rows[i]);
    std::copy_n(a.at(i), width, out + rows[i] * width);
  }
}

}  // namespace eigenmlp
