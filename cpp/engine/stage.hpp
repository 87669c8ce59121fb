// What lies between two layers, for one block of rows.
#pragma once

#include "matrix.hpp"

namespace eigenmlp {

// All three are rows × units, at one stride.
template <class T>
struct Stage {
  Matrix<T> a;               // activations
  Matrix<T> delta;           // derivatives by the sums that they came from; null if only predicting
  T* derivatives = nullptr;  // of the activation, where a tile cannot work them out from a
};

}  // namespace eigenmlp
