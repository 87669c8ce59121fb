// The stand-alone program with its constants as arguments, and the original's loop of two forward
// passes an epoch. It prints the run, and the loop's seconds on standard error.
#include <chrono>
#include <iostream>
#include <string>

#include "original/dataset.hpp"
#include "original/nn.hpp"
#include "original/printout.hpp"

int main(int argc, char** argv) {
  using namespace eigenmlp;
  using Clock = std::chrono::steady_clock;
  if (argc != 8) {
    std::cerr << "arguments: libc samples features hidden epochs alph seed\n";
    return 2;
  }
  CRand rng(argv[1], std::stoul(argv[7]));
  MatrixXf input(std::stol(argv[3]), std::stol(argv[2]));
  const MatrixXf y_true = draw_dataset(input, rng);
  NN nn(input, y_true, std::stof(argv[6]), std::stol(argv[4]), rng);

  Eigen::VectorXf losses(std::stol(argv[5]));
  const auto begun = Clock::now();
  for (Index epoch = 0; epoch < losses.size(); ++epoch) {
    nn.ForWard();
    losses[epoch] = nn.BackWard();
  }
  std::cerr << std::chrono::duration<double>(Clock::now() - begun).count() << '\n';
  print_run(std::cout, losses, nn.ForWard().transpose(), y_true.transpose());
}
