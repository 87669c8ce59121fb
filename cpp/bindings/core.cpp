// eigenmlp._core: the original network and the processor query. Python explains bad input and
// serialises the calls on one network; the checks here only protect memory.
#include <pybind11/eigen.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <sstream>
#include <stdexcept>

#include "cpu.hpp"
#include "gil.hpp"
#include "original/dataset.hpp"
#include "original/nn.hpp"
#include "original/printout.hpp"

namespace py = pybind11;
using namespace py::literals;
using namespace eigenmlp;

namespace {

using MatrixView = Eigen::Ref<const MatrixXf>;
using WithoutGil = py::call_guard<ReleasedGil>;

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

// Lets Python handle Ctrl-C between two pieces of work. Taking the GIL can mean waiting for another
// thread, so it does that only every 50 ms.
class Signals {
 public:
  void check() {
    if (Clock::now() - last_ < std::chrono::milliseconds(50)) return;
    ReleasedGil::reacquired([] {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      return true;
    });
    last_ = Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

// One step for each entry of `losses`, until a loss is not finite. Returns the number of steps.
Index train(NN& nn, Eigen::Ref<Eigen::VectorXf> losses) {
  Signals signals;
  Index epoch = 0;
  while (epoch < losses.size()) {
    signals.check();
    if (!std::isfinite(losses[epoch++] = nn.BackWard())) break;
  }
  return epoch;
}

// The output for new samples, a block at a time so that the hidden layer stays small.
MatrixXf predict(const MatrixXf& W1_T, const MatrixXf& W2_T, float alph, MatrixView samples) {
  require(W1_T.cols() == samples.rows() && W2_T.cols() == W1_T.rows(), "shapes do not chain");
  constexpr Index kBlock = 128;
  Signals signals;
  MatrixXf output(W2_T.rows(), samples.cols());
  for (Index first = 0; first < samples.cols(); first += kBlock) {
    signals.check();
    const Index count = std::min(kBlock, samples.cols() - first);
    const MatrixXf A1 = Leak_ReLu(W1_T * samples.middleCols(first, count), alph);
    output.middleCols(first, count) = Leak_ReLu(W2_T * A1, alph);
  }
  return output;
}

const std::map<std::string, MatrixXf NN::*> kMatrices = {
    {"input", &NN::input},     {"y_true", &NN::y_true}, {"W1_T", &NN::W1_T},
    {"W2_T", &NN::W2_T},       {"B1", &NN::B1},         {"B2", &NN::B2},
    {"Z1", &NN::Z1},           {"A1", &NN::A1},         {"Z2", &NN::Z2},
    {"A2", &NN::A2},           {"dJ_dA2", &NN::dJ_dA2}, {"dA2_dZ2", &NN::dA2_dZ2},
    {"dA1_Z1", &NN::dA1_Z1},   {"dW1", &NN::dW1},       {"dW2", &NN::dW2},
    {"dB1", &NN::dB1},         {"dB2", &NN::dB2},       {"dZ2_dW2", &NN::dZ2_dW2},
    {"dZ2_dA1", &NN::dZ2_dA1}, {"dZ1_W1", &NN::dZ1_W1}};

void bind_crand(py::module_& module) {
  using Words = decltype(CRand::State::words);
  py::class_<CRand>(module, "CRand")
      .def(py::init<const std::string&, std::uint32_t>(), "libc"_a, "seed"_a)
      .def("rand", &CRand::rand)
      .def("rand_max", &CRand::rand_max)
      .def("fill", &CRand::fill, "matrix"_a)
      .def_property(
          "state", [](const CRand& rng) { return std::pair(rng.state.words, rng.state.oldest); },
          [](CRand& rng, const std::pair<Words, std::size_t>& state) {
            require(state.second < state.first.size(), "the position is outside the state");
            rng.state = {state.first, state.second};
          });
  module.def("draw_dataset", &draw_dataset, "input"_a, "rng"_a);
}

// Every call leaves Z1, A1, Z2 and A2 up to date, which the next step relies on.
void bind_nn(py::module_& module) {
  py::class_<NN>(module, "NN")
      .def(py::init([](MatrixView input, MatrixView y_true, float alph, Index hidden, CRand& rng) {
             require(input.size() > 0 && y_true.size() > 0 && hidden > 0, "a size is not positive");
             require(input.cols() == y_true.cols(), "input and y_true differ in columns");
             return NN(input, y_true, alph, hidden, rng);
           }),
           "input"_a, "y_true"_a, "alph"_a, "hidden"_a, "rng"_a)
      .def_property(
          "alph", [](const NN& nn) { return nn.alph; },
          [](NN& nn, float alph) {
            const ReleasedGil released;
            nn.alph = alph;
            nn.ForWard();
          })
      .def(
          "get", [](const NN& nn, const std::string& name) { return nn.*kMatrices.at(name); },
          "name"_a)
      .def(
          "set",
          [](NN& nn, const std::string& name, MatrixView value) {
            const ReleasedGil released;
            MatrixXf& matrix = nn.*kMatrices.at(name);
            require(value.rows() == matrix.rows() && value.cols() == matrix.cols(), "wrong shape");
            matrix = value;
            if (&matrix == &nn.input || &matrix == &nn.W1_T || &matrix == &nn.W2_T) nn.ForWard();
          },
          "name"_a, "value"_a)
      .def("loss", [](const NN& nn) { return MSE(nn.A2, nn.y_true); })
      .def("backward", &NN::BackWard, WithoutGil())
      .def("train", &train, "losses"_a, WithoutGil());
  module.def("predict", &predict, "W1_T"_a, "W2_T"_a, "alph"_a, "samples"_a, WithoutGil());
}

py::bytes format_run(const Eigen::VectorXf& losses, const Eigen::VectorXf& predictions,
                     const Eigen::VectorXf& labels) {
  require(predictions.size() == labels.size(), "predictions and labels differ in length");
  std::ostringstream text;
  text.exceptions(std::ios::badbit);
  text.imbue(std::locale::classic());
  print_run(text, losses, predictions, labels);
  return text.str();
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  module.attr("EIGEN_VERSION") = EIGENMLP_EIGEN_VERSION;
  module.attr("HAS_ENGINE") = bool(EIGENMLP_HAS_ENGINE);
  module.def("cpu_isas", &cpu_isas);
  module.def("format_run", &format_run, "losses"_a, "predictions"_a, "labels"_a);
  bind_crand(module);
  bind_nn(module);
}
