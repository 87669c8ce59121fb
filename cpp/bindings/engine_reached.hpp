// Builds Python's Reached and Trained records, in new arrays.
#pragma once

#include <optional>

#include "engine_names.hpp"

namespace eigenmlp {

class Reached {
 public:
  // Makes the arrays of weights and moments, for the engine to fill. Without it, there are none.
  template <class T>
  StateArrays<T> allocate(const Network<T>& network, Solver solver, bool with_latest) {
    const auto append = [](py::list& list, py::array_t<T> array) {
      list.append(array);
      return array.mutable_data();
    };
    StateArrays<T> arrays;
    arrays.layers.reserve(network.layers.size());
    for (const Layer<T>& layer : network.layers) {
      arrays.layers.push_back({append(coefs_, new_array<T>({layer.fan_in, layer.fan_out})),
                               append(intercepts_, new_array<T>({layer.fan_out}))});
    }
    const Index size = count_parameters(network.layers);
    for (int i = 0; i < moment_count(solver); ++i) {
      arrays.moments[i] = append(moments_, new_array<T>({size}));
    }
    if (with_latest) {
      auto latest = new_array<T>({size});
      arrays.latest = latest.mutable_data();
      latest_ = std::move(latest);
    }
    return arrays;
  }

  py::dict record(const Progress& progress, const std::uint32_t* stream, const Epoch* epochs,
                  Index count) const {
    py::dict to;
    to[EIGENMLP_KEY(coefs)] = coefs_;
    to[EIGENMLP_KEY(intercepts)] = intercepts_;
    to[EIGENMLP_KEY(moments)] = moments_;
    to[EIGENMLP_KEY(latest)] = latest_;
    auto words = new_array<std::uint32_t>({RandomStream::kStateSize});
    std::copy_n(stream, RandomStream::kStateSize, words.mutable_data());
    to[EIGENMLP_KEY(stream)] = words;
    to[EIGENMLP_KEY(steps)] = whole(progress.steps);
    to[EIGENMLP_KEY(rows_seen)] = whole(progress.rows_seen);
    to[EIGENMLP_KEY(stale_epochs)] = whole(progress.stale_epochs);
    to[EIGENMLP_KEY(best)] = progress.best;
    to[EIGENMLP_KEY(rate_factor)] = progress.rate_factor;
    auto table = new_array<double>({count, 4});
    double* next = table.mutable_data();
    for (const Epoch* epoch = epochs; epoch < epochs + count; ++epoch) {
      const auto& [objective, validation] = *epoch;
      for (double value : {objective.data, objective.penalty, validation.loss, validation.score}) {
        *next++ = value;
      }
    }
    to[EIGENMLP_KEY(epochs)] = table;
    return to;
  }

  // A Trained record.
  py::dict record(const Progress& progress, const std::uint32_t* stream, const Outcome& outcome,
                  const std::optional<py::error_already_set>& raised) const {
    py::dict to = record(progress, stream, outcome.epochs.data(), Index(outcome.epochs.size()));
    py::object error = py::none();
    if (raised) {
      error = raised->value();
      if (raised->trace()) error.attr("__traceback__") = raised->trace();
    }
    to[EIGENMLP_KEY(epochs_begun)] = outcome.epochs_begun;
    to[EIGENMLP_KEY(stop)] = name_of(kStops, outcome.stop);
    to[EIGENMLP_KEY(excess)] = outcome.excess;
    to[EIGENMLP_KEY(kept)] = outcome.kept;
    to[EIGENMLP_KEY(error)] = error;
    return to;
  }

 private:
  static py::int_ whole(double count) { return py::int_(py::float_(count)); }

  py::list coefs_, intercepts_, moments_;
  py::object latest_ = py::none();
};

}  // namespace eigenmlp
