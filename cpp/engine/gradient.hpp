// The objective on all rows at once, and its gradient, for L-BFGS.
#pragma once

#include "state.hpp"
#include "step.hpp"

namespace eigenmlp {

// Returns the means over the rows, and fills the flat array `out`, unless the call was stopped.
template <class T>
Objective gradient(Network<T> network, const Samples<T>& samples, Rows rows, double alpha, T* out,
                   int threads, Watch& watch) {
  const SubnormalScope flush(SubnormalScope::kFlush);
  const OptimizerSettings settings{Solver::kGradient, alpha};
  Team team(threads, Stepper<T>::work(network, samples.features, rows.count));
  const PackedState<T> state(network, settings.solver, false, team);
  Stepper<T> stepper(network, samples, settings, {state.moment(0), state.moment(1)}, rows.count, 0,
                     team, watch);
  if (!stepper.step(rows, 0, 1, 0)) {
    if (watch.stopped()) return {};
    throw WeightlessRows("training");
  }
  state.write_flat(state.moment(0), out);
  return stepper.take_objective(rows.count);
}

}  // namespace eigenmlp
