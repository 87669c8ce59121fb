// The network of tianzhi's 2021 post, with its names and its arithmetic; docs/original.md derives
// it. One sample is one column, and N is the number of samples.
#pragma once

#include <Eigen/Core>

#include "original/crand.hpp"

namespace eigenmlp {

using Eigen::Index;
using Eigen::MatrixXf;

// f(z) = z for z >= 0, and alph z below.
MatrixXf Leak_ReLu(const MatrixXf& Z, float alph);

// The sum of squared errors over all entries, divided by N.
float MSE(const MatrixXf& y_pred, const MatrixXf& y_true);

class NN {
 public:
  // Draws W1_T, then W2_T, from the C library's rand(), as the post does.
  NN(const MatrixXf& input, const MatrixXf& y_true, float alph, Index hidden = 5);

  // Draws them from `rng`, which gives the same numbers on every platform.
  NN(const MatrixXf& input, const MatrixXf& y_true, float alph, Index hidden, CRand& rng);

  // Computes Z1, A1, Z2 and A2 from the members as they are now, and returns A2.
  MatrixXf ForWard();

  // Takes one step of gradient descent from the last forward pass, and returns the loss after it.
  // The constructor and each step end with a forward pass, so a training loop needs only this call.
  // After writing to a member, call ForWard first.
  float BackWard();

  MatrixXf input;   // inputs x N
  MatrixXf y_true;  // outputs x N
  float alph;       // both the learning rate and the slope of f below zero

  MatrixXf W1_T, dW1;  // hidden x inputs
  MatrixXf W2_T, dW2;  // outputs x hidden
  MatrixXf B1, dB1;    // hidden x N; updated but never added, as in the post
  MatrixXf B2, dB2;    // outputs x N; likewise

  MatrixXf Z1, A1;  // hidden x N
  MatrixXf Z2, A2;  // outputs x N

  // The chain rule's factors, from the loss J back to W1_T.
  MatrixXf dJ_dA2, dA2_dZ2;  // outputs x N
  MatrixXf dZ2_dW2;          // N x hidden
  MatrixXf dZ2_dA1;          // hidden x outputs
  MatrixXf dA1_Z1;           // hidden x N
  MatrixXf dZ1_W1;           // N x inputs

 private:
  // Sets the biases and the derivatives to zero, and runs the first forward pass.
  void start();
};

}  // namespace eigenmlp
