// One training step: the gradient of a batch and the update. The shapes alone, never the thread
// count, choose its plan and so how its sums are grouped.
#pragma once

#include "panel_plan.hpp"
#include "shard_plan.hpp"

namespace eigenmlp {

// The two parts of what training minimises.
struct Objective {
  double data = 0, penalty = 0;
};

template <class T>
class Stepper {
 public:
  Stepper(const Task<T>& task, const PackedState<T>& state, const OptimizerSettings& settings,
          Index batch, Team& team, Watch& watch)
      : head_(task.network.head), settings_(settings), watch_(watch), descent_(task, state) {
    if (const Index shards = ShardPlan<T>::count_shards(task, batch); shards > 1) {
      plan_ = std::make_unique<ShardPlan<T>>(task, shards, descent_, team, watch);
    } else {
      plan_ = std::make_unique<PanelPlan<T>>(task, batch, descent_, team, watch);
    }
  }

  // Takes step number `step` and returns true, unless the call was stopped or the rows weigh
  // nothing.
  bool step(Rows rows, double rate, double step, std::uint32_t dropout_seed) {
    const LossSum total = plan_->propagate(rows, dropout_seed);
    if (watch_.stopped() || total.weight == 0) return false;
    const double importance = double(rows.count) / total.weight;
    data_loss_.sum += total.loss * importance / head_.loss_divisor();
    plan_->descend(Update<T>(settings_, rate, step, total.weight), importance);
    return true;
  }

  // The mean objective of the `rows` rows since the last call, each taken before its update.
  Objective take_objective(Index rows) {
    const double squares = descent_.take_squares();
    const double penalty = settings_.alpha > 0 ? squares * settings_.alpha / 2 : 0;
    return {std::exchange(data_loss_.sum, 0) / double(rows), penalty / double(rows)};
  }

 private:
  const Head<T>& head_;
  const OptimizerSettings& settings_;
  const Watch& watch_;
  Descent<T> descent_;
  std::unique_ptr<Plan<T>> plan_;
  Apart<double> data_loss_;
};

}  // namespace eigenmlp
