#include "original/printout.hpp"

#include <iomanip>

namespace eigenmlp {

void print_run(std::ostream& out, const Eigen::VectorXf& losses, const Eigen::VectorXf& predictions,
               const Eigen::VectorXf& labels) {
  using std::setw;
  for (Eigen::Index epoch = 0; epoch < losses.size(); ++epoch) out << losses[epoch] << '\n';

  out << setw(15) << "Predicted Value" << setw(20) << "True Value" << '\n';
  Eigen::Index n_right = 0;
  for (Eigen::Index sample = 0; sample < labels.size(); ++sample) {
    const float prediction = predictions[sample], label = labels[sample];
    const bool right = (prediction > 0.5f && label > 0.5f) || (prediction < 0.5f && label < 0.5f);
    n_right += right;
    out << setw(15) << prediction << setw(5) << "for" << setw(10) << label << setw(10) << "is "
        << (right ? "True" : "False") << '\n';
  }
  out << "预测准确率为：" << static_cast<double>(n_right) / static_cast<double>(labels.size())
      << '\n';
}

}  // namespace eigenmlp
