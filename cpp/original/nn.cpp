#include "original/nn.hpp"

#include <algorithm>
#include <utility>

namespace eigenmlp {
namespace {

// Eigen packs the operands of a product on the stack up to this size, and on the heap beyond it.
// The post's matrices fit in one tile, so their sums keep the original's order.
constexpr Index kTile = 128;

// product = left * right, tile by tile.
template <typename Left, typename Right>
void multiply(Eigen::Ref<MatrixXf> product, const Left& left, const Right& right,
              const Checkpoint& checkpoint) {
  for (Index j = 0; j < product.cols(); j += kTile) {
    const Index cols = std::min(kTile, product.cols() - j);
    for (Index i = 0; i < product.rows(); i += kTile) {
      const Index rows = std::min(kTile, product.rows() - i);
      auto tile = product.block(i, j, rows, cols);
      tile.setZero();
      for (Index k = 0; k < left.cols(); k += kTile) {
        const Index depth = std::min(kTile, left.cols() - k);
        tile.noalias() += left.block(i, k, rows, depth) * right.block(k, j, depth, cols);
        checkpoint(rows * cols * depth);
      }
    }
  }
}

// target = an elementwise expression.
template <typename Expression>
void assign(MatrixXf& target, const Expression& expression, const Checkpoint& checkpoint) {
  target = expression;
  checkpoint(target.size());
}

// f'(z) = 1 for z >= 0, and alph below.
auto Leak_ReLu_slope(const MatrixXf& Z, float alph) {
  return Z.unaryExpr([alph](float z) { return z >= 0.0f ? 1.0f : alph; });
}

}  // namespace

float MSE(const MatrixXf& y_pred, const MatrixXf& y_true) {
  return (y_pred - y_true).squaredNorm() / static_cast<float>(y_true.cols());
}

MatrixXf predict(const MatrixXf& W1_T, const MatrixXf& W2_T, float alph,
                 const Eigen::Ref<const MatrixXf>& samples, const Checkpoint& checkpoint) {
  MatrixXf output(W2_T.rows(), samples.cols());
  MatrixXf scratch(W1_T.rows(), std::min(kTile, samples.cols()));
  for (Index first = 0; first < samples.cols(); first += kTile) {
    const Index count = std::min(kTile, samples.cols() - first);
    auto hidden = scratch.leftCols(count);
    multiply(hidden, W1_T, samples.middleCols(first, count), checkpoint);
    hidden = Leak_ReLu(hidden, alph);
    multiply(output.middleCols(first, count), W2_T, hidden, checkpoint);
  }
  output = Leak_ReLu(output, alph);
  return output;
}

NN::NN(MatrixXf input_, MatrixXf y_true_, float alph_, Index hidden, CRand& rng)
    : input(std::move(input_)), y_true(std::move(y_true_)), alph(alph_) {
  const Index N = input.cols(), outputs = y_true.rows();
  for (MatrixXf* m : {&B1, &dB1, &Z1, &A1, &dA1_Z1, &delta1_}) m->setZero(hidden, N);
  for (MatrixXf* m : {&B2, &dB2, &Z2, &A2, &dA2_dZ2, &dJ_dA2, &delta2_}) m->setZero(outputs, N);
  for (MatrixXf* m : {&W1_T, &dW1}) m->setZero(hidden, input.rows());
  for (MatrixXf* m : {&W2_T, &dW2}) m->setZero(outputs, hidden);
  rng.fill(W1_T);
  rng.fill(W2_T);
}

const MatrixXf& NN::ForWard(const Checkpoint& checkpoint) {
  if (forward_is_current_) return A2;
  multiply(Z1, W1_T, input, checkpoint);        // Z1 = W1_T input
  assign(A1, Leak_ReLu(Z1, alph), checkpoint);  // A1 = f(Z1)
  multiply(Z2, W2_T, A1, checkpoint);           // Z2 = W2_T A1
  assign(A2, Leak_ReLu(Z2, alph), checkpoint);  // A2 = f(Z2)
  forward_is_current_ = true;
  return A2;
}

float NN::BackWard(const Checkpoint& checkpoint) {
  const float N = static_cast<float>(input.cols());
  ForWard(checkpoint);

  // The output layer: delta2 = dJ/dA2 o f'(Z2), and dW2 = delta2 A1' / N.
  assign(dJ_dA2, 2.0f * (A2 - y_true), checkpoint);
  assign(dA2_dZ2, Leak_ReLu_slope(Z2, alph), checkpoint);
  assign(delta2_, dJ_dA2.cwiseProduct(dA2_dZ2), checkpoint);
  multiply(dW2, delta2_, A1.transpose(), checkpoint);
  dW2 /= N;
  assign(dB2, delta2_ / N, checkpoint);

  // The hidden layer: delta1 = f'(Z1) o (W2_T' delta2), and dW1 = delta1 input' / N.
  assign(dA1_Z1, Leak_ReLu_slope(Z1, alph), checkpoint);
  multiply(delta1_, W2_T.transpose(), delta2_, checkpoint);
  assign(delta1_, dA1_Z1.cwiseProduct(delta1_), checkpoint);
  multiply(dW1, delta1_, input.transpose(), checkpoint);
  dW1 /= N;
  assign(dB1, delta1_ / N, checkpoint);

  // The step has no checkpoint, so it is taken whole or not at all.
  W1_T -= alph * dW1;
  W2_T -= alph * dW2;
  B1 -= alph * dB1;
  B2 -= alph * dB2;
  changed();

  return MSE(ForWard(checkpoint), y_true);
}

}  // namespace eigenmlp
