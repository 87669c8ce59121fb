// Picks the kind of first layer for the caller's data. Nothing else tells the kinds apart.
#pragma once

#include "dense_input.hpp"
#include "lookup_input.hpp"
#include "sparse_input.hpp"

namespace eigenmlp {

template <class Input>
struct Kind {
  using Type = Input;
};

template <class T, class F>
auto with_input_kind(const Features<T>& x, F f) {
  if (x.lookups) return f(Kind<LookupInput<T>>{});
  return x.sparse() ? f(Kind<SparseInput<T>>{}) : f(Kind<DenseInput<T>>{});
}

template <class T>
InputTraits input_traits(const Features<T>& x) {
  return with_input_kind(x, [&](auto kind) { return decltype(kind)::Type::traits(x); });
}

template <class T>
std::unique_ptr<InputLayer<T>> make_input_layer(const Features<T>& x, Matrix<T> stage) {
  return with_input_kind(x, [&](auto kind) -> std::unique_ptr<InputLayer<T>> {
    return std::make_unique<typename decltype(kind)::Type>(x, stage);
  });
}

}  // namespace eigenmlp
