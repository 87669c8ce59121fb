// Reads the numbers and names in Python's Settings and Start records.
#pragma once

#include "engine_names.hpp"

namespace eigenmlp {

#define EIGENMLP_READ(record, into, name) \
  into.name = as_number<decltype(into.name)>(EIGENMLP_FIELD(record, name))

template <class T>
void read_loss(py::handle settings, Head<T>& head) {
  head.loss = named(kLosses, EIGENMLP_FIELD(settings, loss));
  head.parameter = as_number<T>(EIGENMLP_FIELD(settings, loss_parameter));
}

inline TrainSettings read_settings(py::handle settings, py::handle start) {
  TrainSettings to;
  to.optimizer.solver = named(kSolvers, EIGENMLP_FIELD(settings, solver));
  to.schedule = named(kSchedules, EIGENMLP_FIELD(settings, schedule));
  to.monitor = named(kMonitors, EIGENMLP_FIELD(settings, monitor));
  EIGENMLP_READ(settings, to.optimizer, alpha);
  EIGENMLP_READ(settings, to.optimizer, weight_decay);
  EIGENMLP_READ(settings, to.optimizer, momentum);
  EIGENMLP_READ(settings, to.optimizer, nesterov);
  EIGENMLP_READ(settings, to.optimizer, beta_1);
  EIGENMLP_READ(settings, to.optimizer, beta_2);
  EIGENMLP_READ(settings, to.optimizer, epsilon);
  EIGENMLP_READ(settings, to.optimizer, fit_intercept);
  EIGENMLP_READ(settings, to, epochs);
  EIGENMLP_READ(settings, to, batch);
  EIGENMLP_READ(settings, to, shuffle);
  EIGENMLP_READ(settings, to, dropout);
  EIGENMLP_READ(settings, to, rate);
  EIGENMLP_READ(settings, to, power_t);
  EIGENMLP_READ(settings, to, cosine_epochs);
  EIGENMLP_READ(settings, to, tolerance);
  EIGENMLP_READ(settings, to, patience);
  EIGENMLP_READ(settings, to, seconds);
  EIGENMLP_READ(start, to, cosine_start);
  EIGENMLP_READ(start, to.divergence, calm_squares);
  EIGENMLP_READ(start, to.divergence, loss_scale);
  EIGENMLP_READ(start, to.divergence, limit);
  return to;
}

inline Progress read_progress(py::handle start) {
  Progress to;
  EIGENMLP_READ(start, to, steps);
  EIGENMLP_READ(start, to, rows_seen);
  EIGENMLP_READ(start, to, stale_epochs);
  EIGENMLP_READ(start, to, best);
  EIGENMLP_READ(start, to, rate_factor);
  return to;
}

#undef EIGENMLP_READ

}  // namespace eigenmlp
