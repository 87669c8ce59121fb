// Tells weights that have run away from weights that are merely large or little trained.
//
// Neither sign is enough alone. Unscaled features or one wild row give a huge loss with ordinary
// weights, and huge targets need huge weights. Divergence shows both.
#pragma once

#include "loss_pass.hpp"

namespace eigenmlp {

struct DivergenceSettings {
  double calm_squares = INFINITY;  // parameters whose squares sum to less have not run away
  double loss_scale = 1;           // a loss that a useless but sane model could have
  double limit = INFINITY;         // past this excess, weights are not kept
};

// The objective in units of `loss_scale`: 0 while the packed parameters are calm, NaN if they are
// not finite. `recent_loss` is from before the last step, so a few rows try the weights as well.
template <class T>
double excess_loss(const Network<T>& network, const Samples<T>& samples, Rows rows,
                   const DivergenceSettings& settings, double penalty_rate, double recent_loss) {
  Vec<T> sums[2] = {};
  for (Index i = 0; i < network.starts.back(); i += kLanes<T>) {
    const Vec<T> w = load(network.packed + i);
    sums[0] = std::exchange(sums[1], multiply_add(w, w, sums[0]));
  }
  const double squares = sum_lanes<T>(sums[0] + sums[1]);
  if (!std::isfinite(squares)) return NAN;
  if (squares <= settings.calm_squares) return 0;

  Watch brief([] { return false; });
  constexpr Index kRowsTried = 24;
  const Task<T> task{network, samples, Purpose::kPredict};
  const LossSum sum = LossPass<T>(task, kRowsTried, nullptr, brief).run(rows.from(0, kRowsTried));
  const double tried = sum.weight == 0 ? 0 : sum.loss / sum.weight / network.head.loss_divisor();
  return (std::max(tried, recent_loss) + penalty_rate * squares) / settings.loss_scale;
}

}  // namespace eigenmlp
