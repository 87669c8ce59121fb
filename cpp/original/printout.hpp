// The text that the original program prints.
#pragma once

#include <Eigen/Core>
#include <ostream>

namespace eigenmlp {

// One loss per epoch, a heading, one line per sample, and the accuracy. The label is in UTF-8.
void print_run(std::ostream& out, const Eigen::VectorXf& losses, const Eigen::VectorXf& predictions,
               const Eigen::VectorXf& labels);

}  // namespace eigenmlp
