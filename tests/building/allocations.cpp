// Eigen's own check aborts this program if a training step allocates.
#include "original/nn.hpp"

int main() {
  using namespace eigenmlp;
  CRand rng("msvc", 1);
  NN post(MatrixXf::Ones(10, 100), MatrixXf::Ones(1, 100), 0.1f, 5, rng);
  NN large(MatrixXf::Ones(257, 300), MatrixXf::Ones(3, 300), 1e-6f, 200, rng);
  Eigen::internal::set_is_malloc_allowed(false);
  post.BackWard();
  large.BackWard();
}
