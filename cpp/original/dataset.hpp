// The post's task: is the sum of a random vector positive?
#pragma once

#include "original/crand.hpp"

namespace eigenmlp {

// Fills `input` (inputs x N) from `rng`, and returns its labels (1 x N).
Eigen::MatrixXf draw_dataset(Eigen::Ref<Eigen::MatrixXf> input, CRand& rng);

}  // namespace eigenmlp
