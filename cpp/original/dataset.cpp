#include "original/dataset.hpp"

namespace eigenmlp {

Eigen::MatrixXf draw_dataset(Eigen::Ref<Eigen::MatrixXf> input, CRand& rng) {
  rng.fill(input);
  return (input.colwise().sum().array() > 0.0f).cast<float>();
}

}  // namespace eigenmlp
