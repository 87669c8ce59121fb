// What training changes, in packed form: the weights, the solver's moments and the best weights.
#pragma once

#include "network.hpp"
#include "optimizer.hpp"

namespace eigenmlp {

// Where a state is written to. Flat arrays hold all weights, then all intercepts.
template <class T>
struct StateArrays {
  std::vector<LayerArrays<T>> layers;
  T* moments[2] = {};   // flat
  T* latest = nullptr;  // flat: the last epoch's parameters, where `layers` get the best epoch's
};

template <class T>
class PackedState {
 public:
  // Starts with the network's own weights, and points the network at their packed copy.
  PackedState(Network<T>& network, Solver solver, bool keeps_best, Team& team)
      : network_(network), team_(team), moment_count_(moment_count(solver)) {
    network.lay_out();
    stride_ = network.starts.back() + tuning::kGapLines * kLineValues<T>;
    memory_ = Buffer<T>(stride_ * (1 + moment_count_ + keeps_best));
    network.packed = weights();
    read_own_weights();
  }

  T* weights() const { return memory_.data(); }
  // A solver with one moment has it under both numbers.
  T* moment(int i) const { return weights() + (1 + std::min(i, moment_count_ - 1)) * stride_; }
  T* best() const { return weights() + (1 + moment_count_) * stride_; }

  void read_own_weights() {
    pack([&](Index l) { return network_.layers[l].arrays; }, weights());
  }

  void read_flat(const T* flat, T* packed) {
    const auto arrays = split_flat(network_.layers, flat);
    pack([&](Index l) { return arrays[l]; }, packed);
  }

  void read_moments(const T* const (&flat)[2]) {
    for (int i = 0; i < moment_count_; ++i) read_flat(flat[i], moment(i));
  }

  void clear_moments() {
    const Index size = moment_count_ * stride_;
    team_.split(Work(size / kLanes<T>), [=](Share share) {
      std::fill(moment(0) + share.begin(size), moment(0) + share.end(size), T(0));
    });
  }

  void keep_as_best() { std::copy_n(weights(), network_.starts.back(), best()); }

  void write_flat(const T* packed, T* flat) const {
    unpack(packed, split_flat(network_.layers, flat));
  }

  // Writes the weights that the network points at, and the moments.
  void write(const StateArrays<T>& to) const {
    unpack(network_.packed, to.layers);
    for (int i = 0; i < moment_count_; ++i) write_flat(moment(i), to.moments[i]);
  }

 private:
  template <class ArraysOf>
  void pack(ArraysOf arrays_of, T* packed) {
    for (Index l = 0; l < network_.depth(); ++l) {
      network_.layers[l].pack(arrays_of(l), packed + network_.starts[l], team_);
    }
  }

  void unpack(const T* packed, const std::vector<LayerArrays<T>>& to) const {
    for (Index l = 0; l < network_.depth(); ++l) {
      network_.layers[l].unpack(packed + network_.starts[l], to[l], team_);
    }
  }

  const Network<T>& network_;
  Team& team_;
  int moment_count_;
  Index stride_ = 0;
  Buffer<T> memory_;
};

}  // namespace eigenmlp
