// The extension module that turns a table's values into a tabular model's inputs.
// python/eigenmlp/_tabular.pyi documents it.
#include <numeric>

#include "tabular_encoder.hpp"

namespace eigenmlp {
namespace {

Array<double> keys_of(const py::list& values) {
  require_fit(!values.empty());
  Columns columns(values.size(), py::len(values[0]));
  for (size_t j = 0; j < values.size(); ++j) columns.set(j, values[j]);
  std::vector<size_t> all(values.size());
  std::iota(all.begin(), all.end(), 0);
  Array<double> keys(py::ssize_t(columns.rows()));
  double* out = keys.mutable_data();
  columns.for_each_block([&](size_t first, size_t count, const double* block) {
    for (size_t i = 0; i < count; ++i) {
      out[first + i] = model_key(all.data(), all.size(), block + i * all.size());
    }
  });
  return keys;
}

}  // namespace
}  // namespace eigenmlp

PYBIND11_MODULE(_tabular, module) {
  using namespace eigenmlp;
  py::class_<Encoder>(module, "Encoder")
      .def(py::init<const py::list&, const Array<size_t>&, size_t, const Array<float>&,
                    const Array<float>&>())
      .def("encode", &Encoder::encode)
      .def("encode_row", &Encoder::encode_row);
  module.def("part_of", py::vectorize(model_part));
  module.def("keys_of", &keys_of);
  module.def("count_terms", &count_terms);
}
