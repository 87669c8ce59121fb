// How a training step is shared among threads. step.hpp picks the plan.
#pragma once

#include "descent.hpp"
#include "loss_pass.hpp"

namespace eigenmlp {

template <class T>
class Plan {
 public:
  virtual ~Plan() = default;

  // Takes a batch forward and back, and returns its loss. No parameter changes yet.
  virtual LossSum propagate(Rows rows, std::uint32_t dropout_seed) = 0;
  // Updates the parameters from that batch.
  virtual void descend(const Update<T>& update, double importance) = 0;
};

}  // namespace eigenmlp
