// One block of rows on its way through the network and back.
#pragma once

#include <optional>

#include "lanes.hpp"
#include "workspace.hpp"

namespace eigenmlp {

template <class T>
class alignas(kCacheLine) Pass {
 public:
  // Takes up to `capacity` rows at a time. `team` shares out each layer; null means one thread.
  Pass(const Task<T>& task, Index capacity, Team* team, Watch& watch)
      : task_(task),
        network_(task.network),
        runner_(team, watch),
        workspace_(task, capacity, runner_.threads()),
        input_(make_input_layer(task.samples.features, workspace_.stage(0).a)),
        work_(network_.depth()) {
    for (Index l = 0; l < network_.depth(); ++l) work_[l] = task.shared_work(l, team);
    if (!team && network_.packed && task.suits_lanes()) lanes_.emplace(task, capacity);
  }

  Rows rows() const { return rows_; }
  const Stage<T>& stage(Index s) const { return workspace_.stage(s); }
  const InputLayer<T>& input() const { return *input_; }
  Work shared_work(Index l) const { return work_[l].of(rows_.count); }
  Index most_shares(Index l) const { return task_.most_shares(l, rows_.count); }
  bool stopped_after(Work work) { return runner_.stopped_after(work); }

  // Runs the first `depth` layers, and returns false if the call was stopped. `seed` and each row's
  // place in the epoch decide its dropout.
  bool forward(Rows rows, Index depth, std::uint32_t seed = 0) {
    if (!rows.repeats(std::exchange(rows_, rows))) input_->gather(rows, runner_, shared_work(0));
    if (!lanes_ || depth < network_.depth()) return run_forward(0, depth, seed);
    lanes_->forward(stage(0).a, rows.count, input_->lookahead());
    return !stopped_after(task_.work(rows.count));
  }

  // Goes on from the first layer's sums, which the caller has put in `count` rows of stage 1.
  bool forward_from_sums(Index count) {
    const Units<T> units = task_.units(0);
    const Index vectors = vectors_for<T>(network_.layers[0].fan_out);
    activate(units.activation, units.slope, stage(1).a, stage(1).derivatives,
             {0, vectors, vectors * kLanes<T>}, 0, count);
    rows_ = {nullptr, -1, count};
    return run_forward(1, network_.depth(), 0);
  }

  // For a caller that has changed the rows' values.
  void forget_rows() { rows_.count = 0; }

  // Calls f(row, z) for every kLanes rows, with the last layer's sums one sample to a lane.
  template <class F>
  void read_sums(F f) {
    const Work work = Work(vectors_for<T>(rows_.count) * network_.head.outputs) * tuning::kLinkWork;
    runner_.split(work, [&](Share share) { read_sums_in_order(f, share); });
  }

  template <class F>
  EIGENMLP_FLATTEN void read_sums_in_order(F f, Share share = {}) {
    const Index outputs = network_.head.outputs;
    const Matrix<T> sums = lanes_ ? lanes_->sums() : workspace_.output().a;
    const Index vectors = vectors_for<T>(rows_.count), end = share.end(vectors) * kLanes<T>;
    Vec<T>* z = reinterpret_cast<Vec<T>*>(workspace_.scratch(share));
    for (Index row = share.begin(vectors) * kLanes<T>; row < end; row += kLanes<T>) {
      if (lanes_) {
        for (Index k = 0; k < outputs; ++k) z[k] = load(sums.at(k, row));
      } else {
        load_columns(sums.at(row), sums.stride, outputs, z);
      }
      f(row, z);
    }
  }

  // As read_sums, but f replaces z with the derivatives of something by z, for `backward`.
  template <class F>
  void set_output_deltas(F f) {
    const Matrix<T> delta = workspace_.output().delta;
    read_sums([&](Index row, Vec<T>* z) {
      f(row, z);
      if (delta.data) store_columns(z, network_.head.outputs, delta.at(row), delta.stride);
    });
  }

  // Carries the output deltas back as far as the task's purpose asks, and returns false if the
  // call was stopped. It can be repeated with other deltas after one forward pass.
  bool backward() {
    for (Index l = network_.depth() - 1; l >= 0 && stage(l).delta.data; --l) {
      run_layer(l, [l, this](Worker<T> worker) {
        const Units<T> units = l > 0 ? task_.units(l - 1) : Units<T>{};
        Backward<T>{network_.weights(l), units, stage(l), stage(l + 1).delta, rows_.count, worker}
            .run();
      });
    }
    return !runner_.stopped();
  }

  // One block of layer l's gradient, after `backward`.
  void gradient(Index l, const GradientBlock<T>& block, Share share) const {
    const Matrix<T> delta = stage(l + 1).delta;
    const Index fan_out = network_.layers[l].fan_out;
    T* scratch = workspace_.scratch(share);
    l == 0 ? input_->gradient(block, delta, fan_out, scratch)
           : dense_gradient(block, stage(l).a, delta, rows_.count, fan_out, scratch);
  }

 private:
  bool run_forward(Index first, Index depth, std::uint32_t seed) {
    for (Index l = first; l < depth; ++l) {
      const std::uint32_t key = scramble(seed + std::uint32_t(l)) + std::uint32_t(rows_.first);
      run_layer(l, [l, key, this](Worker<T> worker) {
        const Forward<T> job{network_.weights(l), task_.units(l), key,
                             stage(l + 1),        rows_.count,    worker};
        l == 0 ? input_->forward(job) : forward_dense(job, stage(l).a);
      });
    }
    return !runner_.stopped();
  }

  template <class Job>
  void run_layer(Index l, Job job) {
    const Work work = shared_work(l);
    if (runner_.stopped_after(work)) return;
    Watch* watch = runner_.watch_inside(work);
    runner_.split(
        work,
        [job, watch, this](Share share) {
          job(Worker<T>{share, workspace_.scratch(share), watch});
        },
        most_shares(l));
  }

  const Task<T>& task_;
  const Network<T>& network_;
  Runner runner_;
  Workspace<T> workspace_;
  std::optional<LanePass<T>> lanes_;  // in place of the workspace's stages, but for the first
  std::unique_ptr<InputLayer<T>> input_;
  std::vector<typename Task<T>::SharedWork> work_;  // by layer
  Rows rows_{nullptr, 0, 0};
};

// A pass for each thread, built on first use by the thread that will use it.
template <class T, class P>
class Passes {
 public:
  Passes(const Task<T>& task, Index count, Index capacity, Team* team, Watch& watch)
      : task_(task), capacity_(capacity), team_(team), watch_(watch), others_(count - 1) {}

  P& of(Share share) {
    std::optional<P>& pass = share.index == 0 ? first_ : others_[share.index - 1];
    if (!pass) pass.emplace(task_, capacity_, team_, watch_);
    return *pass;
  }

 private:
  const Task<T>& task_;
  Index capacity_;
  Team* team_;
  Watch& watch_;
  std::vector<std::optional<P>> others_;
  std::optional<P> first_;  // apart, to spare a small call an allocation
};

}  // namespace eigenmlp
