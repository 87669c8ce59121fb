// The network of tianzhi's 2021 post, with its names and its arithmetic; docs/original.md derives
// it. One sample is one column, and N is the number of samples.
#pragma once

#include <Eigen/Core>
#include <functional>

#include "original/crand.hpp"

namespace eigenmlp {

using Eigen::Index;
using Eigen::MatrixXf;

// Called between short pieces of work, with a rough count of the operations just done. It may throw
// to abandon a pass: the weights are then those of the last whole step.
using Checkpoint = std::function<void(Index)>;
inline const Checkpoint kNoCheckpoint = [](Index) {};

// f(z) = z for z >= 0, and alph z below. Returns an expression, so it needs no storage.
template <typename Matrix>
auto Leak_ReLu(const Matrix& Z, float alph) {
  return Z.unaryExpr([alph](float z) { return z * (z >= 0.0f ? 1.0f : alph); });
}

// The sum of squared errors over all entries, divided by N.
float MSE(const MatrixXf& y_pred, const MatrixXf& y_true);

// The output (outputs x M) of a network with these weights for new samples (inputs x M).
MatrixXf predict(const MatrixXf& W1_T, const MatrixXf& W2_T, float alph,
                 const Eigen::Ref<const MatrixXf>& samples,
                 const Checkpoint& checkpoint = kNoCheckpoint);

// The constructor sizes every matrix, and nothing is allocated after it.
class NN {
 public:
  // Draws W1_T, then W2_T, from `rng`.
  NN(MatrixXf input, MatrixXf y_true, float alph, Index hidden, CRand& rng);

  // Returns A2. Does no work if the last forward pass still holds.
  const MatrixXf& ForWard(const Checkpoint& checkpoint = kNoCheckpoint);

  // Takes one step of gradient descent and returns the loss after it.
  float BackWard(const Checkpoint& checkpoint = kNoCheckpoint);

  // Call this after writing to a member: the last forward pass no longer holds.
  void changed() { forward_is_current_ = false; }

  MatrixXf input;   // inputs x N
  MatrixXf y_true;  // outputs x N
  float alph;       // both the learning rate and the slope of f below zero

  MatrixXf W1_T, dW1;  // hidden x inputs
  MatrixXf W2_T, dW2;  // outputs x hidden
  MatrixXf B1, dB1;    // hidden x N; updated but never added, as in the post
  MatrixXf B2, dB2;    // outputs x N; likewise

  MatrixXf Z1, A1, dA1_Z1;           // hidden x N
  MatrixXf Z2, A2, dA2_dZ2, dJ_dA2;  // outputs x N

 private:
  MatrixXf delta1_;  // hidden x N
  MatrixXf delta2_;  // outputs x N
  bool forward_is_current_ = false;
};

}  // namespace eigenmlp
