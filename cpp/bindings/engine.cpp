// The engine's extension module, compiled once for each instruction set.
// python/eigenmlp/engine is its only caller, and its interface.py documents the arguments.
#include <pybind11/pybind11.h>

#include "engine_ensemble.hpp"
#include "engine_predict.hpp"
#include "engine_stream.hpp"
#include "engine_train.hpp"

namespace eigenmlp {
namespace {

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
  module.def("gradient", &eigenmlp::gradient_of);
  module.def("shapley", &eigenmlp::shapley);
  module.def("row_mean", &eigenmlp::row_mean);
  module.def("seed", &eigenmlp::seed);
  module.def("fill_uniform", &eigenmlp::fill_uniform);
  module.def("replay", &eigenmlp::replay);
}
