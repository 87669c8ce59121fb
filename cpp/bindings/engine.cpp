// The engine's extension module, compiled once for each instruction set.
// python/eigenmlp/engine is its only caller, and documents the arguments.
#include <pybind11/pybind11.h>

#include "engine/train.hpp"
#include "engine_arrays.hpp"
#include "gil.hpp"

namespace eigenmlp {
namespace {

// Runs Python code from inside the engine, and keeps what it raises for later.
class Callbacks {
 public:
  // Returns f's own answer to "stop?", or true if it raised.
  template <class F>
  bool call(F f) {
    const SubnormalScope keep(SubnormalScope::kKeep);
    return error || ReleasedGil::reacquired([&] {
             try {
               if (PyErr_CheckSignals() != 0) throw py::error_already_set();
               return f();
             } catch (const py::error_already_set& raised) {
               error = raised;
               return true;
             }
           });
  }

  std::optional<py::error_already_set> error;
};

// Counting the usable cores takes longer than a small call does, so only large ones ask.
int thread_count(Work work, const py::handle& count_threads, const py::handle& n_jobs) {
  if (work < 2 * Team::kWorthAThread) return 1;
  return std::max(1, count_threads(n_jobs).cast<int>());
}

template <class F>
py::object with_precision(const py::list& coefs, F f) {
  require(!coefs.empty(), "a network needs a layer");
  return holds<float>(as_array(coefs[0])) ? f(float{}) : f(double{});
}

py::object predict_rows(py::handle X, const py::list& coefs, const py::list& intercepts,
                        int activation, double slope, int link, int answer_code, Index hidden_layer,
                        double limit, py::handle count_threads, py::handle n_jobs) {
  return with_precision(coefs, [&](auto precision) -> py::object {
    using T = decltype(precision);
    Borrowed borrowed;
    const auto network =
        view_network<T, const T>(coefs, intercepts, activation, slope, link, borrowed);
    Features<T> x = view_features<T>(X, network.layers[0].fan_in, borrowed);
    x.limit = T(std::min<double>(limit, x.limit));
    const Answer answer = Answer(answer_code);
    require(hidden_layer >= 0 && hidden_layer < network.depth(), "no such layer");
    py::array out = answer == Answer::kLabels
                        ? py::array(py::array_t<Index>(x.rows))
                        : py::array_t<T>({x.rows, answer_width(network, answer, hidden_layer)});
    void* to = out.mutable_data();
    const Work work = Sweep<T>::work(network, x, x.rows);
    const int threads = thread_count(work, count_threads, n_jobs);
    Callbacks callbacks;
    Watch watch([&] { return callbacks.call([] { return false; }); });
    {
      // Getting the GIL back can take longer than a call of a few microseconds.
      std::optional<ReleasedGil> release;
      if (work > 1e5) release.emplace();
      predict(network, x, answer, hidden_layer, to, threads, watch);
    }
    if (callbacks.error) throw *callbacks.error;
    return std::move(out);
  });
}

TrainSettings read_settings(py::handle from, Solver solver) {
  TrainSettings to;
  to.optimizer.solver = solver;
#define READ(into, name) into.name = EIGENMLP_FIELD(from, name).cast<decltype(into.name)>()
  READ(to.optimizer, alpha);
  READ(to.optimizer, weight_decay);
  READ(to.optimizer, momentum);
  READ(to.optimizer, nesterov);
  READ(to.optimizer, beta_1);
  READ(to.optimizer, beta_2);
  READ(to.optimizer, epsilon);
  READ(to.optimizer, fit_intercept);
  READ(to, epochs);
  READ(to, batch);
  READ(to, shuffle);
  READ(to, dropout);
  READ(to, rate);
  READ(to, power_t);
  READ(to, cosine_start);
  READ(to, cosine_epochs);
  READ(to, tolerance);
  READ(to, patience);
  READ(to, seconds);
  READ(to.divergence, calm_squares);
  READ(to.divergence, loss_scale);
  READ(to.divergence, limit);
#undef READ
  to.schedule = Schedule(EIGENMLP_FIELD(from, schedule).cast<int>());
  to.monitor = Monitor(EIGENMLP_FIELD(from, monitor).cast<int>());
  return to;
}

// One row of four numbers for each epoch.
py::array_t<double> epoch_table(const Epoch* epochs, Index count) {
  static_assert(sizeof(Epoch) == 4 * sizeof(double));
  py::array_t<double> table({count, Index{4}});
  std::copy_n(epochs, count, reinterpret_cast<Epoch*>(table.mutable_data()));
  return table;
}

template <class T>
TrainData<T> view_data(py::handle training, py::handle validation, py::handle stream,
                       const Network<T>& network, Borrowed& borrowed) {
  TrainData<T> data;
  data.samples = view_samples(training, network, borrowed);
  const Index rows = data.samples.features.rows;
  std::tie(data.order, data.count) =
      borrowed.numbers<RowNumber>(EIGENMLP_FIELD(training, rows), rows);
  if (!data.order) data.count = rows;
  data.random = borrowed.stream(stream);
  if (validation.is_none()) return data;
  data.validation = view_samples(validation, network, borrowed);
  data.validation.features.held_out = true;
  const Index held = data.validation.features.rows;
  const auto [order, count] =
      borrowed.numbers<const RowNumber>(EIGENMLP_FIELD(validation, rows), held);
  data.validation_rows = {order, 0, order ? count : held};
  return data;
}

py::object train(const py::list& coefs, const py::list& intercepts, int activation, double slope,
                 int link, py::handle training, py::handle validation, py::handle python_settings,
                 int solver, const py::list& flat_moments, py::handle latest, py::handle counters,
                 py::handle stream, py::handle on_poll, py::handle on_epoch,
                 bool on_epoch_reads_weights, py::handle count_threads, py::handle n_jobs) {
  return with_precision(coefs, [&](auto precision) -> py::object {
    using T = decltype(precision);
    Borrowed borrowed;
    Network<T> network = view_network<T, T>(coefs, intercepts, activation, slope, link, borrowed);
    network.head.loss = Loss(py::cast<int>(EIGENMLP_FIELD(python_settings, loss)));
    network.head.parameter = py::cast<T>(EIGENMLP_FIELD(python_settings, loss_parameter));
    const TrainSettings settings = read_settings(python_settings, Solver(solver));
    TrainData<T> data = view_data(training, validation, stream, network, borrowed);
    if (!latest.is_none()) data.latest = view_flat(network.layers, latest, borrowed);
    std::vector<std::vector<Layer<T>>> moments;
    for (py::handle flat : flat_moments)
      moments.push_back(view_flat(network.layers, flat, borrowed));
    static_assert(sizeof(Progress) == 5 * sizeof(double));
    auto* progress = reinterpret_cast<Progress*>(borrowed.values<double>(as_array(counters), 5));
    require(int(moments.size()) == moment_count(settings.optimizer.solver) && settings.batch > 0 &&
                settings.batch <= data.count && (data.order || !settings.shuffle) &&
                (data.validation_rows.count > 0 || settings.monitor == Monitor::kTrainingLoss),
            "the settings do not fit the data");

    Callbacks callbacks;
    Hooks hooks{[&](Index epochs) {
      return callbacks.call([&] { return !on_poll.is_none() && py::bool_(on_poll(epochs)); });
    }};
    if (!on_epoch.is_none()) {
      hooks.on_epoch = [&](const Epoch& epoch) {
        return callbacks.call([&] { return bool(py::bool_(on_epoch(epoch_table(&epoch, 1)))); });
      };
      hooks.on_epoch_reads_weights = on_epoch_reads_weights;
    }
    const int threads =
        thread_count(Trainer<T>::work(network, data, settings), count_threads, n_jobs);
    Outcome outcome;
    {
      const ReleasedGil release;
      outcome = Trainer<T>(std::move(network), std::move(moments), data, settings, *progress, hooks,
                           threads)
                    .run();
    }
    const py::array epochs = epoch_table(outcome.epochs.data(), Index(outcome.epochs.size()));
    py::object error = py::none();
    if (callbacks.error) {
      error = callbacks.error->value();
      if (callbacks.error->trace()) error.attr("__traceback__") = callbacks.error->trace();
    }
    return py::make_tuple(epochs, outcome.epochs_begun, int(outcome.stop), outcome.excess,
                          outcome.kept, error);
  });
}

// Draws from the stream what that many epochs of training would.
void replay(py::handle rows, py::handle stream, Index epochs, bool shuffle, bool dropout) {
  Borrowed borrowed;
  const Index count = as_array(rows).size();
  RowNumber* order = borrowed.values<RowNumber>(rows, count);
  RandomStream random = borrowed.stream(stream);
  for (Index epoch = 0; epoch < epochs; ++epoch) {
    random.start_epoch(order, count, shuffle, dropout);
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  }
}

void seed(py::handle stream, std::uint32_t value) {
  Borrowed borrowed;
  borrowed.stream(stream).seed(value);
}

void fill_uniform(py::handle stream, const py::array& out, double bound) {
  Borrowed borrowed;
  RandomStream random = borrowed.stream(stream);
  const Index size = out.size();
  holds<float>(out) ? random.fill_uniform(borrowed.values<float>(out, size), size, bound)
                    : random.fill_uniform(borrowed.values<double>(out, size), size, bound);
}

// Python words these two errors itself, from their kind and the row.
void translate(std::exception_ptr error) {
  try {
    if (error) std::rethrow_exception(error);
  } catch (const UnusableValue& unusable) {
    py::set_error(PyExc_FloatingPointError, py::make_tuple(unusable.row, unusable.held_out));
  } catch (const Overflow& overflow) {
    py::set_error(PyExc_OverflowError, py::int_(overflow.row));
  }
}

}  // namespace
}  // namespace eigenmlp

PYBIND11_MODULE(EIGENMLP_MODULE, module) {
  pybind11::register_local_exception_translator(eigenmlp::translate);
  module.def("predict", &eigenmlp::predict_rows);
  module.def("train", &eigenmlp::train);
  module.def("seed", &eigenmlp::seed);
  module.def("fill_uniform", &eigenmlp::fill_uniform);
  module.def("replay", &eigenmlp::replay);
}
