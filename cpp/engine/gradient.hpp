// The objective on all rows at once, and its gradient, for L-BFGS.
#pragma once

#include "step.hpp"

namespace eigenmlp {

// Returns the means over the rows, and fills the flat array `out`, unless the call was stopped.
template <class T>
Objective gradient(Network<T> network, const Samples<T>& samples, Rows rows, double alpha, T* out,
                   int threads, Watch& watch) {
  const SubnormalScope flush(SubnormalScope::kFlush);
  const OptimizerSettings settings{Solver::kGradient, alpha};
  const Task<T> task{network, samples, Purpose::kTrain};
  Team team(threads, task.work(rows.count));
  const PackedState<T> state(network, settings.solver, false, team);
  Stepper<T> stepper(task, state, settings, rows.count, team, watch);
  if (!stepper.step(rows, 0, 1, 0)) {
    if (watch.stopped()) return {};
    throw WeightlessRows("training");
  }
  state.write_flat(state.moment(0), out);
  return stepper.take_objective(rows.count);
}

}  // namespace eigenmlp
