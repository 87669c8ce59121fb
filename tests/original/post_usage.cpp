// Uses NN as a reader of the post would, and prints what test_cpp_class.py checks.
#include <iostream>

#include "original/nn.hpp"

int main() {
  using namespace eigenmlp;
  const MatrixXf input = MatrixXf::Random(10, 100);
  const MatrixXf y_true = (input.colwise().sum().array() > 0.0f).cast<float>();
  NN nn(input, y_true, 0.1f);

  std::cout << nn.BackWard() << '\n';
  for (int epoch = 2; epoch < 200; ++epoch) {
    nn.ForWard();
    nn.BackWard();
  }
  std::cout << nn.BackWard() << '\n';

  std::cout << nn.ForWard().norm() << '\n';
  nn.W2_T *= 2.0f;
  std::cout << nn.ForWard().norm() << '\n';
}
