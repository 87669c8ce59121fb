// The memory of one pass, sized once: a stage between each two layers, and scratch for each thread.
#pragma once

#include "task.hpp"

namespace eigenmlp {

template <class T>
class Workspace {
 public:
  // For up to `capacity` rows at a time.
  Workspace(const Task<T>& task, Index capacity, int threads) : stages_(task.network.depth() + 1) {
    capacity = padded<T>(capacity);
    // Room for a block of a panel with its intercepts, or for a vector for each output.
    const Index vectors = std::max((tuning::kBlockDepth + 1) * tuning::kWidestPanel,
                                   padded<T>(task.network.head.outputs));
    scratch_size_ = round_up(vectors * kLanes<T>, kLineValues<T>);
    memory_ = Buffer<T>(lay_out(task, capacity, threads, nullptr));
    lay_out(task, capacity, threads, memory_.data());

    // A 1 in front of each row makes the intercepts' gradient row 0 of the weights' product.
    for (const Stage<T>& stage : stages_) {
      if (task.purpose != Purpose::kTrain || !stage.a.data) continue;
      for (Index row = 0; row < capacity; ++row) *stage.a.at(row, -1) = 1;
    }
    // The output layer reads kLanes rows at a time.
    std::fill_n(output().a.data, capacity * output().a.stride, T(0));
  }

  // Stage 0 is the input, and stage l + 1 is what layer l puts out.
  const Stage<T>& stage(Index s) const { return stages_[s]; }
  const Stage<T>& output() const { return stages_.back(); }
  T* scratch(Share share) const { return scratch_ + share.index * scratch_size_; }

 private:
  // Returns how many values are needed and, given that memory, points everything into it.
  Index lay_out(const Task<T>& task, Index capacity, int threads, T* memory) {
    Index used = 0;
    const auto take = [&](Index count) {
      T* start = memory ? memory + used : nullptr;
      used += round_up(count, kLineValues<T>);
      return start;
    };
    const std::vector<Layer<T>>& layers = task.network.layers;
    for (Index s = 0; s < Index(stages_.size()); ++s) {
      const Index inputs =
          task.purpose == Purpose::kDifferentiate ? layers[0].fan_in : task.input.matrix_columns;
      const Index stride = Matrix<T>::stride_for(s == 0 ? inputs : layers[s - 1].fan_out);
      Stage<T>& stage = stages_[s];
      if (s > 0 || task.input.matrix_columns > 0) {
        take(1);
        stage.a = {take(capacity * stride), stride};
      }
      if (task.purpose == Purpose::kPredict || (s == 0 && task.purpose == Purpose::kTrain))
        continue;
      stage.delta = {take(capacity * stride), stride};
      if (s > 0 && !task.units(s - 1).fused()) stage.derivatives = take(capacity * stride);
    }
    scratch_ = take(scratch_size_ * threads);
    return used;
  }

  std::vector<Stage<T>> stages_;
  Buffer<T> memory_;
  T* scratch_ = nullptr;
  Index scratch_size_ = 0;  // for each thread
};

}  // namespace eigenmlp
