#include "original/nn.hpp"

namespace eigenmlp {

// f'(z) = 1 for z >= 0, and alph below.
static MatrixXf Leak_ReLu_slope(const MatrixXf& Z, float alph) {
  return Z.unaryExpr([alph](float z) { return z >= 0.0f ? 1.0f : alph; });
}

MatrixXf Leak_ReLu(const MatrixXf& Z, float alph) {
  return Z.unaryExpr([alph](float z) { return z * (z >= 0.0f ? 1.0f : alph); });
}

float MSE(const MatrixXf& y_pred, const MatrixXf& y_true) {
  return (y_pred - y_true).squaredNorm() / static_cast<float>(y_true.cols());
}

MatrixXf NN::ForWard() {
  Z1 = W1_T * input;
  A1 = Leak_ReLu(Z1, alph);
  Z2 = W2_T * A1;
  A2 = Leak_ReLu(Z2, alph);
  return A2;
}

float NN::BackWard() {
  const float N = static_cast<float>(input.cols());

  dJ_dA2 = 2.0f * (A2 - y_true);
  dA2_dZ2 = Leak_ReLu_slope(Z2, alph);
  dA1_Z1 = Leak_ReLu_slope(Z1, alph);
  dZ2_dW2 = A1.transpose();
  dZ2_dA1 = W2_T.transpose();
  dZ1_W1 = input.transpose();

  const MatrixXf delta2 = dJ_dA2.cwiseProduct(dA2_dZ2);
  const MatrixXf delta1 = dA1_Z1.cwiseProduct(dZ2_dA1 * delta2);

  dW2 = delta2 * dZ2_dW2 / N;
  dW1 = delta1 * dZ1_W1 / N;
  dB2 = delta2 / N;
  dB1 = delta1 / N;

  W1_T -= alph * dW1;
  W2_T -= alph * dW2;
  B1 -= alph * dB1;
  B2 -= alph * dB2;

  return MSE(ForWard(), y_true);
}

NN::NN(const MatrixXf& input, const MatrixXf& y_true, float alph, Index hidden)
    : input(input), y_true(y_true), alph(alph) {
  W1_T = MatrixXf::Random(hidden, input.rows());
  W2_T = MatrixXf::Random(y_true.rows(), hidden);
  start();
}

NN::NN(const MatrixXf& input, const MatrixXf& y_true, float alph, Index hidden, CRand& rng)
    : input(input),
      y_true(y_true),
      alph(alph),
      W1_T(hidden, input.rows()),
      W2_T(y_true.rows(), hidden) {
  rng.fill(W1_T);
  rng.fill(W2_T);
  start();
}

void NN::start() {
  const Index N = input.cols(), inputs = input.rows(), hidden = W1_T.rows(), outputs = W2_T.rows();
  B1 = dB1 = dA1_Z1 = MatrixXf::Zero(hidden, N);
  B2 = dB2 = dJ_dA2 = dA2_dZ2 = MatrixXf::Zero(outputs, N);
  dW1 = MatrixXf::Zero(hidden, inputs);
  dW2 = MatrixXf::Zero(outputs, hidden);
  dZ2_dW2 = MatrixXf::Zero(N, hidden);
  dZ2_dA1 = MatrixXf::Zero(hidden, outputs);
  dZ1_W1 = MatrixXf::Zero(N, inputs);
  ForWard();
}

}  // namespace eigenmlp
