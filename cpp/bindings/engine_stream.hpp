// The module's functions on the random stream.
#pragma once

#include "engine_arrays.hpp"

namespace eigenmlp {

// Draws from the stream what that many epochs of training would.
inline void replay(py::handle rows, py::handle stream, Index epochs, bool shuffle, bool dropout) {
  Borrowed borrowed;
  const Index count = as_array(rows).size();
  RowNumber* order = borrowed.values<RowNumber>(rows, count);
  RandomStream random = borrowed.stream(stream);
  for (Index epoch = 0; epoch < epochs; ++epoch) {
    random.start_epoch(order, count, shuffle, dropout);
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  }
}

inline void seed(py::handle stream, std::uint32_t value) {
  Borrowed borrowed;
  borrowed.stream(stream).seed(value);
}

inline void fill_uniform(py::handle stream, const py::array& out, double bound) {
  Borrowed borrowed;
  RandomStream random = borrowed.stream(stream);
  const Index size = out.size();
  holds<float>(out) ? random.fill_uniform(borrowed.values<float>(out, size), size, bound)
                    : random.fill_uniform(borrowed.values<double>(out, size), size, bound);
}

}  // namespace eigenmlp
