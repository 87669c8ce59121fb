// What Python calls the values of the engine's enums.
#pragma once

#include <string_view>

#include "engine/predict.hpp"
#include "engine/train.hpp"
#include "engine_arrays.hpp"

namespace eigenmlp {

template <class Enum>
struct Named {
  std::string_view name;
  Enum value;
};

constexpr Named<Activation> kActivations[] = {
    {"identity", Activation::kIdentity},
    {"relu", Activation::kRelu},
    {"leaky_relu", Activation::kLeakyRelu},
    {"logistic", Activation::kLogistic},
    {"tanh", Activation::kTanh},
    {"gelu", Activation::kGelu},
    {"silu", Activation::kSilu},
};
constexpr Named<Link> kLinks[] = {
    {"identity", Link::kIdentity}, {"logistic", Link::kLogistic},    {"softmax", Link::kSoftmax},
    {"exp", Link::kExp},           {"leaky_relu", Link::kLeakyRelu},
};
constexpr Named<Loss> kLosses[] = {
    {"log_loss", Loss::kLog},    {"squared_error", Loss::kSquared},
    {"poisson", Loss::kPoisson}, {"absolute_error", Loss::kAbsolute},
    {"huber", Loss::kHuber},     {"quantile", Loss::kQuantile},
};
constexpr Named<Solver> kSolvers[] = {{"adam", Solver::kAdam}, {"sgd", Solver::kSgd}};
constexpr Named<Schedule> kSchedules[] = {
    {"constant", Schedule::kConstant},
    {"invscaling", Schedule::kInverseScaling},
    {"adaptive", Schedule::kAdaptive},
    {"cosine", Schedule::kCosine},
};
constexpr Named<Monitor> kMonitors[] = {
    {"training_loss", Monitor::kTrainingLoss},
    {"validation_score", Monitor::kValidationScore},
    {"validation_loss", Monitor::kValidationLoss},
};
constexpr Named<Answer> kAnswers[] = {
    {"outputs", Answer::kOutputs},
    {"probabilities", Answer::kProbabilities},
    {"log_probabilities", Answer::kLogProbabilities},
    {"labels", Answer::kLabels},
    {"hidden", Answer::kHidden},
    {"jacobian", Answer::kJacobian},
};
constexpr Named<Stop> kStops[] = {
    {"epochs", Stop::kEpochs},
    {"no_progress", Stop::kNoProgress},
    {"time", Stop::kTime},
    {"asked", Stop::kAsked},
    {"interrupted", Stop::kInterrupted},
    {"not_finite", Stop::kNotFinite},
};

template <class Enum, std::size_t N>
Enum named(const Named<Enum> (&table)[N], py::handle name) {
  require(PyUnicode_Check(name.ptr()), "expected a name");
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(name.ptr(), &size);
  if (!text) PyErr_Clear();  // it has no UTF-8 form, so it is none of these
  for (const Named<Enum>& entry : table) {
    if (text && entry.name == std::string_view(text, size)) return entry.value;
  }
  throw py::type_error("unknown name " + std::string(py::repr(name)));
}

template <class Enum, std::size_t N>
std::string_view name_of(const Named<Enum> (&table)[N], Enum value) {
  for (const Named<Enum>& entry : table) {
    if (entry.value == value) return entry.name;
  }
  throw std::logic_error("a value has no name");
}

}  // namespace eigenmlp
