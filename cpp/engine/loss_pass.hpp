// A pass that also gathers its rows' targets and weights, and so has a loss.
#pragma once

#include "pass.hpp"

namespace eigenmlp {

// Weighted sums over some rows.
struct LossSum {
  double loss = 0, weight = 0;

  void operator+=(const LossSum& other) {
    loss += other.loss;
    weight += other.weight;
  }
};

template <class T>
class LossPass : public Pass<T> {
 public:
  LossPass(const Task<T>& task, Index capacity, Team* team, Watch& watch)
      : Pass<T>(task, capacity, team, watch),
        network_(task.network),
        samples_(task.samples),
        memory_(padded<T>(capacity) * (network_.head.target_count() + 2)),
        weights_(memory_.data()),
        losses_(weights_ + padded<T>(capacity)),
        targets_(losses_ + padded<T>(capacity)) {
    memory_.clear();
  }

  // Of kLanes rows from `row` on, one sample to a lane. Rows past the last weigh nothing.
  const Vec<T>* targets(Index row) const {
    return reinterpret_cast<const Vec<T>*>(targets_ + row * network_.head.target_count());
  }
  Vec<T> weights(Index row) const { return load(weights_ + row); }

  // Runs the rows forward and returns their loss. When training, also carries its deltas back.
  LossSum run(Rows rows, std::uint32_t dropout_seed = 0) {
    if (!rows.repeats(this->rows())) gather(rows);
    if (!this->forward(rows, network_.depth(), dropout_seed)) return {};
    const Head<T>& head = network_.head;
    this->set_output_deltas([&](Index row, Vec<T>* z) {
      store(losses_ + row, head.differentiate(z, targets(row), weights(row)));
    });
    Vec<T> total{}, total_weight{};
    for (Index row = 0; row < rows.count; row += kLanes<T>) {
      const Vec<T> weight = weights(row), loss = head.loss_from(load(losses_ + row));
      total += weight == Vec<T>{} ? weight : weight * loss;  // padding may hold anything
      total_weight += weight;
    }
    const LossSum sum{sum_lanes<T>(total), sum_lanes<T>(total_weight)};
    this->backward();
    return sum;
  }

 private:
  void gather(Rows rows) {
    const Samples<T>& samples = samples_;
    const Index count = network_.head.target_count();
    for (Index i = 0; i < rows.count; i += kLanes<T>) {
      const auto real = lane_numbers<Vec<T>>() < T(std::min(rows.count - i, kLanes<T>));
      store(weights_ + i, real ? splat(T(1)) : Vec<T>{});
    }
    if (samples.weights || samples.class_weights) {
      for (Index i = 0; i < rows.count; ++i) weights_[i] = samples.weight(rows[i]);
    }
    if (samples.labels) {
      for (Index i = 0; i < rows.count; ++i) targets_[i] = T(samples.labels[rows[i]]);
      return;
    }
    for (Index i = 0; i < rows.count; ++i) {
      const Index lane = i % kLanes<T>;
      const T* from = samples.targets + rows[i] * count;
      T* to = targets_ + (i - lane) * count + lane;
      for (Index k = 0; k < count; ++k) to[k * kLanes<T>] = from[k];
    }
  }

  const Network<T>& network_;
  const Samples<T>& samples_;
  Buffer<T> memory_;
  T *weights_, *losses_, *targets_;
};

}  // namespace eigenmlp
