// One answer for each row of X, from a network that is only read.
#pragma once

#include "jacobian.hpp"
#include "sweep.hpp"

namespace eigenmlp {

enum class Answer {
  kOutputs,           // rows × outputs
  kProbabilities,     // the same, but one logistic output p becomes two columns, 1 − p and p
  kLogProbabilities,  // their logarithms
  kLabels,            // a class number for each row
  kHidden,            // rows × the width of one hidden layer
  kJacobian,          // rows × the columns of kProbabilities × features
};

template <class T>
class Predictor {
 public:
  Predictor(const Network<T>& network, const Samples<T>& samples, Answer answer, Index hidden_layer)
      : task_{network, samples,
              answer == Answer::kJacobian ? Purpose::kDifferentiate : Purpose::kPredict},
        answer_(answer),
        depth_(answer == Answer::kHidden ? hidden_layer + 1 : network.depth()),
        work_(task_.work(samples.features.rows)) {}

  Work work() const { return work_; }

  // The answer's second dimension. Labels have none.
  Index columns() const {
    if (answer_ == Answer::kHidden) return task_.network.layers[depth_ - 1].fan_out;
    const Head<T>& head = task_.network.head;
    return answer_ == Answer::kOutputs ? head.outputs : head.columns();
  }

  // Fills `out`: Index values for labels, else T.
  void run(void* out, int threads, Watch& watch) const {
    const SubnormalScope flush(SubnormalScope::kFlush);
    Team team(threads, work_);
    if (!packing_pays()) return sweep(task_, out, team, watch);
    Network<T> network = task_.network;
    network.lay_out();
    const Buffer<T> packed(network.starts.back());
    network.packed = packed.data();
    for (Index l = 0; l < depth_; ++l) {
      network.layers[l].pack(network.layers[l].arrays, network.packed + network.starts[l], team);
    }
    sweep({network, task_.samples, task_.purpose}, out, team, watch);
  }

 private:
  // Otherwise each block of rows copies the weights, a panel at a time.
  bool packing_pays() const {
    const Index rows = task_.samples.features.rows;
    if (rows < tuning::kFewestBlockSamples || !task_.input.reads_all_weights) return false;
    const Index blocks = task_.suits_lanes() ? 1 : tuning::kBlocksWorthPacking;
    return rows > blocks * task_.block_rows() &&
           task_.packed_size() * Index(sizeof(T)) <= tuning::kLargestPackedCopyBytes;
  }

  void sweep(const Task<T>& task, void* out, Team& team, Watch& watch) const {
    Sweep<T>(task, {nullptr, 0, task.samples.features.rows}, team, watch)
        .run([&](Pass<T>& pass, Rows rows, Index) {
          if (pass.forward(rows, depth_)) write(pass, out);
        });
  }

  void write(Pass<T>& pass, void* out) const {
    const Network<T>& network = task_.network;
    T* values = static_cast<T*>(out);
    switch (answer_) {
      case Answer::kOutputs:
      case Answer::kProbabilities:
        return write_predictions(pass, network, columns(), values);
      case Answer::kLogProbabilities:
        return write_logarithms(pass, network.head, values);
      case Answer::kLabels:
        return write_labels(pass, network.head, static_cast<Index*>(out));
      case Answer::kHidden:
        return write_activations(pass.stage(depth_).a, pass.rows(), columns(), values);
      case Answer::kJacobian:
        return write_jacobian(pass, task_, values);
    }
  }

  Task<T> task_;
  Answer answer_;
  Index depth_;
  Work work_;
};

}  // namespace eigenmlp
