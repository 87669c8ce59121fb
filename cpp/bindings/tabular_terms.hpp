// The terms of Python's strings.
#pragma once

#include <pybind11/numpy.h>

#include <algorithm>
#include <vector>

// clang-format off
#include "eigenmlp/tabular/encodings.h"
#include "eigenmlp/tabular/terms.h"
// clang-format on

namespace eigenmlp {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

// Python knows Unicode, and is asked once for each code point.
inline int role_of(uint32_t point) {
  static uint8_t roles[0x110000];  // plus 1, or 0 if not yet known
  if (!roles[point]) {
    roles[point] =
        1 + py::module_::import("eigenmlp.tabular.terms").attr("role")(point).cast<int>();
  }
  return roles[point] - 1;
}

inline size_t length_of(py::handle text) {
  if (!PyUnicode_Check(text.ptr())) throw py::type_error("expected a string");
  return size_t(PyUnicode_GET_LENGTH(text.ptr()));
}

// Keeps its memory from one text to the next.
class Hasher {
 public:
  const std::vector<uint32_t>& sorted_hashes(py::handle text, bool with_pairs, bool with_pieces) {
    const size_t length = length_of(text);
    points_.resize(length + 1);
    if (!PyUnicode_AsUCS4(text.ptr(), points_.data(), py::ssize_t(points_.size()), 0)) {
      throw py::error_already_set();
    }
    spaced_.resize(MODEL_SPACED_ROOM(length));
    hashes_.resize(MODEL_HASHES_ROOM(length));
    const size_t n = model_space_words(points_.data(), length, role_of, spaced_.data());
    hashes_.resize(model_hash_terms(spaced_.data(), n, with_pairs, with_pieces, hashes_.data()));
    sort();
    return hashes_;
  }

 private:
  // Hashes are spread evenly, so dealing them by their top bits leaves little to do.
  void sort() {
    const size_t n = hashes_.size();
    const auto pile = [n](uint32_t hash) { return uint64_t(hash) * n >> 32; };
    ends_.assign(n + 1, 0);
    for (uint32_t hash : hashes_) ++ends_[pile(hash) + 1];
    for (size_t i = 0; i < n; ++i) ends_[i + 1] += ends_[i];
    spaced_.resize(n);
    for (uint32_t hash : hashes_) spaced_[ends_[pile(hash)]++] = hash;
    hashes_.swap(spaced_);
    for (size_t i = 1; i < n; ++i) {
      if (hashes_[i] >= hashes_[i - 1]) continue;
      const auto here = hashes_.begin() + i;
      std::rotate(std::upper_bound(hashes_.begin(), here, *here), here, here + 1);
    }
  }

  std::vector<uint32_t> points_, spaced_, hashes_, ends_;
};

// For each different term of each text: the text's position, the hash, and how often it comes.
inline py::tuple count_terms(const py::list& texts, bool with_pairs, bool with_pieces) {
  std::vector<int32_t> owners;
  std::vector<uint32_t> hashes;
  std::vector<float> counts;
  Hasher hasher;
  for (int32_t i = 0; size_t(i) < texts.size(); ++i) {
    for (uint32_t hash : hasher.sorted_hashes(texts[i], with_pairs, with_pieces)) {
      if (owners.empty() || owners.back() != i || hashes.back() != hash) {
        owners.push_back(i), hashes.push_back(hash), counts.push_back(0);
      }
      ++counts.back();
    }
  }
  const auto size = py::ssize_t(owners.size());
  return py::make_tuple(Array<int32_t>(size, owners.data()), Array<uint32_t>(size, hashes.data()),
                        Array<float>(size, counts.data()));
}

}  // namespace eigenmlp
