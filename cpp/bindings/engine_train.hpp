// The module's `train` and `gradient`.
#pragma once

#include "engine/gradient.hpp"
#include "engine_callbacks.hpp"
#include "engine_reached.hpp"
#include "engine_samples.hpp"
#include "engine_settings.hpp"

namespace eigenmlp {

// All but the stream, of which training takes a copy.
template <class T>
TrainData<T> view_data(py::handle training, py::handle validation, const NetworkView<T>& view,
                       Borrowed& borrowed) {
  TrainData<T> data{view_samples(training, view, borrowed)};
  std::tie(data.order, data.count) =
      view_rows<RowNumber>(training, data.samples.features.rows, borrowed);
  if (validation.is_none()) return data;
  data.validation = view_samples(validation, view, borrowed);
  data.validation.features.held_out = true;
  std::tie(data.validation_rows.order, data.validation_rows.count) =
      view_rows<const RowNumber>(validation, data.validation.features.rows, borrowed);
  return data;
}

template <class T>
void view_moments(py::handle start, Solver solver, Index size, TrainData<T>& data,
                  Borrowed& borrowed) {
  const py::list moments = as_list(EIGENMLP_FIELD(start, moments));
  require(int(moments.size()) == moment_count(solver), "the moments do not fit the solver");
  for (int i = 0; i < moment_count(solver); ++i) {
    data.moments[i] = borrowed.values<const T>(as_array(moments[i]), size);
  }
}

template <class T>
py::object train_as(NetworkView<T> view, py::handle training, py::handle validation,
                    py::handle python_settings, py::handle start, py::handle python_hooks,
                    py::handle count_threads, Borrowed& borrowed) {
  const Network<T>& network = view.network;
  read_loss(python_settings, view.network.head);
  TrainSettings settings = read_settings(python_settings, start);
  Progress progress = read_progress(start);
  TrainData<T> data = view_data(training, validation, view, borrowed);
  Features<T>& x = data.samples.features;
  x.sparse_updates = x.sparse() && as_number<bool>(EIGENMLP_FIELD(python_settings, sparse_updates));
  const Solver solver = settings.optimizer.solver;
  const Index size = count_parameters(network.layers);
  if (progress.steps != 0) view_moments(start, solver, size, data, borrowed);
  data.latest = borrowed.values<const T>(EIGENMLP_FIELD(start, latest), size);
  settings.batch = std::min(settings.batch, data.count);
  settings.shuffle &= data.order != nullptr;
  require(settings.batch > 0 && (data.validation_rows.count > 0 || !settings.keeps_best()),
          "the settings do not fit the data");
  if (const auto& lookups = x.lookups) {
    require(lookups->gains && lookups->means && settings.optimizer.alpha == 0,
            "lookups train with gains and means, and without alpha");
  }
  std::uint32_t stream[RandomStream::kStateSize];
  std::copy_n(borrowed.values<const std::uint32_t>(as_array(EIGENMLP_FIELD(start, stream)),
                                                   RandomStream::kStateSize),
              RandomStream::kStateSize, stream);
  data.random = RandomStream(stream);

  const py::object on_poll = EIGENMLP_FIELD(python_hooks, on_poll);
  const py::object on_epoch = EIGENMLP_FIELD(python_hooks, on_epoch);
  Callbacks callbacks;
  Hooks<T> hooks{[&](Index epochs) {
    return callbacks.call([&] { return !on_poll.is_none() && py::bool_(on_poll(epochs)); });
  }};
  if (!on_epoch.is_none()) {
    const bool reads = py::bool_(EIGENMLP_FIELD(python_hooks, on_epoch_reads_weights));
    hooks.on_epoch = [&, reads](const Epoch& epoch, const PackedState<T>& state) {
      return callbacks.call([&] {
        Reached reached;
        if (reads) state.write(reached.allocate(network, solver, false));
        return bool(py::bool_(on_epoch(reached.record(progress, stream, &epoch, 1))));
      });
    };
  }

  const int threads = thread_count(Trainer<T>::work(network, data, settings), count_threads,
                                   EIGENMLP_FIELD(python_settings, n_jobs));
  Reached reached;
  const StateArrays<T> arrays = reached.allocate(network, solver, settings.keeps_best());
  Outcome outcome;
  {
    const ReleasedGil release;
    outcome = Trainer<T>(network, data, settings, progress, hooks, threads).run(arrays);
  }
  return reached.record(progress, stream, outcome, callbacks.error);
}

inline py::object train(py::handle network, py::handle training, py::handle validation,
                        py::handle settings, py::handle start, py::handle hooks,
                        py::handle count_threads) {
  Borrowed borrowed;
  return with_network(network, borrowed, [&](auto view) {
    return train_as(std::move(view), training, validation, settings, start, hooks, count_threads,
                    borrowed);
  });
}

inline py::object gradient_of(py::handle network, py::handle batch, py::handle settings,
                              py::handle count_threads) {
  Borrowed borrowed;
  return with_network(network, borrowed, [&](auto view) -> py::object {
    using T = typename decltype(view)::Value;
    read_loss(settings, view.network.head);
    const double alpha = as_number<double>(EIGENMLP_FIELD(settings, alpha));
    const Samples<T> samples = view_samples(batch, view, borrowed);
    const auto order = view_rows<const RowNumber>(batch, samples.features.rows, borrowed);
    const Rows rows{order.first, 0, order.second};
    require(rows.count > 0 && !samples.features.lookups, "a gradient needs a row of a matrix");
    auto flat = new_array<T>({count_parameters(view.network.layers)});
    T* out = flat.mutable_data();
    const Work work = Task<T>{view.network, samples, Purpose::kTrain}.work(rows.count);
    const int threads = thread_count(work, count_threads, EIGENMLP_FIELD(settings, n_jobs));
    Objective objective;
    run_interruptibly(work, [&](Watch& watch) {
      objective = gradient(std::move(view.network), samples, rows, alpha, out, threads, watch);
    });
    return py::make_tuple(objective.data, objective.penalty, flat);
  });
}

}  // namespace eigenmlp
