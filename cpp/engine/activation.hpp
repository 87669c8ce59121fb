// Hidden activations and dropout.
#pragma once

#include "cuts.hpp"
#include "elementary.hpp"

namespace eigenmlp {

enum class Activation { kIdentity, kRelu, kLeakyRelu, kLogistic, kTanh, kGelu, kSilu };

constexpr bool is_piecewise_linear(Activation f) {
  return f == Activation::kIdentity || f == Activation::kRelu || f == Activation::kLeakyRelu;
}

// What a layer does to its sums.
template <class T>
struct Units {
  Activation activation = Activation::kIdentity;
  T slope = 0, dropout = 0;

  // Whether all of it happens inside the product's tile, both ways. If not, `activate` and `drop`
  // follow the product, and keep their derivatives for the way back.
  bool fused() const { return is_piecewise_linear(activation) && dropout == 0; }

  Finish forward_finish() const {
    if (!fused() || activation == Activation::kIdentity) return Finish::kNone;
    return activation == Activation::kRelu ? Finish::kRelu : Finish::kLeaky;
  }
  Finish backward_finish() const {
    if (!fused()) return Finish::kScale;
    if (activation == Activation::kIdentity) return Finish::kNone;
    return activation == Activation::kRelu ? Finish::kReluGate : Finish::kLeakyGate;
  }
};

template <class T>
struct Activated {
  Vec<T> value, derivative;
};

// Calls use(f), where f maps a vector of sums z to Activated<T>.
template <class T, class Use>
EIGENMLP_INLINE void with_activation(Activation activation, T slope, Use use) {
  using Result = Activated<T>;
  const Vec<T> zero{}, one = splat(T(1));
  // z·σ(u), whose derivative is σ + z·σ·(1 − σ)·u′.
  const auto gated = [=](Vec<T> z, Vec<T> u, Vec<T> u_prime) __attribute__((always_inline)) {
    const Vec<T> s = logistic<T>(u), value = z * s;
    return Result{value, multiply_add(value * (one - s), u_prime, s)};
  };
  switch (activation) {
    case Activation::kIdentity:
      return use([=](Vec<T> z) { return Result{z, one}; });
    case Activation::kRelu:
      return use([=](Vec<T> z) { return Result{at_least(z, zero), z > zero ? one : zero}; });
    case Activation::kLeakyRelu:
      return use([=](Vec<T> z) {
        const Vec<T> derivative = z < zero ? splat(slope) : one;
        return Result{z * derivative, derivative};
      });
    case Activation::kLogistic:
      return use([=](Vec<T> z) {
        const Vec<T> a = logistic<T>(z);
        return Result{a, a * (one - a)};
      });
    case Activation::kTanh:
      return use([=](Vec<T> z) {
        const Vec<T> a = hyperbolic_tangent<T>(z);
        return Result{a, multiply_add(-a, a, one)};
      });
    case Activation::kGelu:  // the tanh form: u = 2·√(2/π)·(z + 0.044715·z³)
      return use([=](Vec<T> z) {
        constexpr double kLinear = 1.5957691216057308, kCubic = kLinear * 0.044715;
        const Vec<T> square = z * z, linear = splat(T(kLinear));
        return gated(z, z * multiply_add(square, splat(T(kCubic)), linear),
                     multiply_add(square, splat(T(3 * kCubic)), linear));
      });
    case Activation::kSilu:
      return use([=](Vec<T> z) { return gated(z, z, one); });
  }
}

// Applies the activation in place to rows [row, end) of a panel. Keeps the derivatives, at the
// same stride, unless that pointer is null.
template <class T>
EIGENMLP_FLATTEN void activate(Activation activation, T slope, Matrix<T> z, T* derivatives,
                               Panel panel, Index row, Index end) {
  with_activation<T>(activation, slope, [=](auto f) {
    for (Index i = row; i < end; ++i) {
      const Index first = i * z.stride + panel.column;
      for (Index at = first; at < first + panel.width; at += kLanes<T>) {
        const Activated<T> result = f(load(z.data + at));
        store(z.data + at, result.value);
        if (derivatives) store(derivatives + at, result.derivative);
      }
    }
  });
}

// Scrambles 32-bit words, or vectors of them, one to one.
template <class Words>
EIGENMLP_INLINE Words scramble(Words x) {
  x = (x ^ (x >> 16)) * 0x7feb352du;
  x = (x ^ (x >> 15)) * 0x846ca68bu;
  return x ^ (x >> 16);
}

// Zeroes a fraction `rate` of the activations and their derivatives, and scales up the others.
// A unit's fate is a hash of `key`, its row and its column, so no thread or vector width shows.
template <class T>
EIGENMLP_FLATTEN void drop(T rate, std::uint32_t key, Matrix<T> a, T* derivatives, Panel panel,
                           Index row, Index end) {
  using Words = typename LanesOf<std::uint32_t, T>::type;
  using Integers = typename LanesOf<std::int32_t, T>::type;
  const Vec<T> threshold = splat(rate * T(1 << 24)), scale = splat(1 / (1 - rate));
  for (Index i = row; i < end; ++i) {
    const Words counters = lane_numbers<Words>() + scramble(key + std::uint32_t(i));
    for (Index j = panel.column; j < panel.column + panel.width; j += kLanes<T>) {
      const auto draws = Integers(scramble(counters + std::uint32_t(j)) >> 8);
      const Vec<T> factor = __builtin_convertvector(draws, Vec<T>) < threshold ? Vec<T>{} : scale;
      T* derivative = derivatives + i * a.stride + j;
      store(a.at(i, j), load(a.at(i, j)) * factor);
      store(derivative, load(derivative) * factor);
    }
  }
}

}  // namespace eigenmlp
