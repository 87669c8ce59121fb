// Views of Python's arrays for the engine. Python has explained any mistake by now; the checks
// here only protect memory.
#pragma once

#include <pybind11/numpy.h>

#include <vector>

#include "engine/shuffle.hpp"

namespace eigenmlp {

namespace py = pybind11;

// An interned string: a small call reads and writes dozens of fields.
#define EIGENMLP_KEY(name)                                           \
  ([] {                                                              \
    static const py::handle key = PyUnicode_InternFromString(#name); \
    return key;                                                      \
  }())
#define EIGENMLP_FIELD(record, name) py::getattr(record, EIGENMLP_KEY(name))

inline void require(bool holds, const char* what) {
  if (!holds) throw py::type_error(what);
}

inline py::array as_array(py::handle object) {
  require(py::isinstance<py::array>(object), "expected a NumPy array");
  return py::reinterpret_borrow<py::array>(object);
}

inline py::list as_list(py::handle object) {
  require(py::isinstance<py::list>(object), "expected a list");
  return py::reinterpret_borrow<py::list>(object);
}

// Small calls spend much of their time on arrays, so these two take the shortest way to NumPy.
template <class T>
py::handle dtype_of() {
  static const py::handle dtype = py::dtype::of<T>().release();
  return dtype;
}

// In C order, and not initialised.
template <class T>
py::array_t<T> new_array(std::initializer_list<Py_intptr_t> shape) {
  const auto& numpy = py::detail::npy_api::get();
  PyObject* array =
      numpy.PyArray_NewFromDescr_(numpy.PyArray_Type_, dtype_of<T>().inc_ref().ptr(),
                                  int(shape.size()), shape.begin(), nullptr, nullptr, 0, nullptr);
  if (!array) throw py::error_already_set();
  return py::reinterpret_steal<py::array_t<T>>(array);
}

template <class T>
bool holds(const py::array& array) {
  const py::dtype dtype = array.dtype();
  return dtype.is(dtype_of<T>()) ||
         (dtype.itemsize() == sizeof(T) && py::isinstance<py::array_t<T>>(array));
}

template <class T>
bool is_aligned(const void* data) {
  return reinterpret_cast<std::uintptr_t>(data) % alignof(T) == 0;
}

// Unlike py::cast, raises TypeError.
template <class T>
T as_number(py::handle object) {
  py::detail::make_caster<T> caster;
  require(caster.load(object, true), "expected a number");
  return py::detail::cast_op<T>(caster);
}

// Keeps every array that the engine points into alive, whatever other threads do meanwhile.
class Borrowed {
 public:
  Borrowed() { arrays_.reserve(16); }

  py::array array(py::handle object) { return arrays_.emplace_back(as_array(object)); }

  // `size` contiguous values, writable unless T is const. None gives null.
  template <class T>
  T* values(py::handle object, Index size) {
    if (object.is_none()) return nullptr;
    const py::array a = array(object);
    require(holds<std::remove_const_t<T>>(a) && (a.flags() & py::array::c_style) &&
                is_aligned<T>(a.data()) && a.size() == size &&
                (std::is_const_v<T> || a.writeable()),
            "an array has the wrong type, layout or size");
    return static_cast<T*>(const_cast<void*>(a.data()));
  }

  // Any number of values, each in [0, bound).
  template <class T>
  std::pair<T*, Index> numbers(py::handle object, Index bound) {
    const Index size = as_array(object).size();
    T* data = values<T>(object, size);
    std::uint32_t largest = 0;
    for (Index i = 0; i < size; ++i) largest = std::max(largest, std::uint32_t(data[i]));
    require(size == 0 || largest < bound, "a row or class number is out of range");
    return {data, size};
  }

  RandomStream stream(py::handle state) {
    return RandomStream(values<std::uint32_t>(as_array(state), RandomStream::kStateSize));
  }

 private:
  std::vector<py::array> arrays_;
};

}  // namespace eigenmlp
