// exp, log, tanh and the logistic function on whole vectors, to a few units in the last place.
// Eigen 3.3.9 has them for only some types and instruction sets, and its own lose NaN.
#pragma once

#include <array>
#include <limits>

#include "simd.hpp"

namespace eigenmlp {

template <class T>
constexpr int kMantissaBits = std::numeric_limits<T>::digits - 1;
template <class T>
constexpr int kExponentBias = std::numeric_limits<T>::max_exponent - 1;
constexpr double kLn2 = 0.693147180559945309417;

// c[0] + c[1]·x + c[2]·x² + ..., as two interleaved chains in x², which halves the latency.
template <class T, std::size_t N>
EIGENMLP_INLINE Vec<T> polynomial(Vec<T> x, const std::array<T, N>& c) {
  static_assert(N % 2 == 0);
  const Vec<T> square = x * x;
  Vec<T> even = splat(c[N - 2]), odd = splat(c[N - 1]);
  EIGENMLP_UNROLL
  for (int i = int(N) - 4; i >= 0; i -= 2) {
    even = multiply_add(even, square, splat(c[i]));
    odd = multiply_add(odd, square, splat(c[i + 1]));
  }
  return multiply_add(odd, x, even);
}

// eˣ = power·(1 + rest), where power is a power of two.
template <class T>
struct ExpParts {
  Vec<T> power, rest;
};

// Needs x / ln 2 within the exponent's range.
template <class T>
EIGENMLP_INLINE ExpParts<T> exp_parts(Vec<T> x) {
  static constexpr auto kTaylor = [] {  // 1/2!, 1/3!, ...
    std::array<T, sizeof(T) == 4 ? 6 : 12> c{};
    double term = 1;
    for (std::size_t i = 0; i < c.size(); ++i) c[i] = T(term /= double(i + 2));
    return c;
  }();
  // Adding 1.5·2^mantissa rounds x / ln 2 to an integer n and leaves n + bias in the low bits.
  constexpr T kRounder = T(3 * (Word<T>{1} << (kMantissaBits<T> - 1)) + kExponentBias<T>);
  const Vec<T> rounded = multiply_add(x, splat(T(1 / kLn2)), splat(kRounder));
  const Vec<T> n = rounded - kRounder;
  // r = x − n·ln 2, with ln 2 in two parts so that the first product is exact.
  const Vec<T> coarse = multiply_add(n, splat(T(-0.693145751953125)), x);
  const Vec<T> r = multiply_add(n, splat(T(-1.42860682030941723212e-6)), coarse);
  return {Vec<T>(Bits<T>(rounded) << kMantissaBits<T>),
          multiply_add(r * r, polynomial(r, kTaylor), r)};
}

template <class T>
EIGENMLP_INLINE Vec<T> exponential(Vec<T> x) {
  // At these bounds the power of two is exactly 0 and infinity.
  x = at_least(x, splat(T(-kExponentBias<T> * kLn2)));
  x = at_most(x, splat(T((kExponentBias<T> + 1) * kLn2)));
  const ExpParts<T> e = exp_parts<T>(x);
  return e.power * (e.rest + T(1));
}

// tanh x = m / (m + 2) with m = e²ˣ − 1, which stays accurate near zero.
template <class T>
EIGENMLP_INLINE Vec<T> hyperbolic_tangent(Vec<T> x) {
  const ExpParts<T> e = exp_parts<T>(at_most(at_least(x + x, splat(T(-40))), splat(T(40))));
  const Vec<T> m = multiply_add(e.power, e.rest, e.power - T(1));
  return m / (m + T(2));
}

template <class T>
EIGENMLP_INLINE Vec<T> logistic(Vec<T> x) {
  return T(1) / (exponential<T>(-x) + T(1));
}

// For positive x. Infinity and NaN give NaN.
template <class T>
EIGENMLP_INLINE Vec<T> logarithm(Vec<T> x) {
  static constexpr auto kSeries = [] {  // log m = 2s·(1 + s²/3 + s⁴/5 + ...), s = (m−1)/(m+1)
    std::array<T, sizeof(T) == 4 ? 6 : 12> c{};
    for (std::size_t i = 0; i < c.size(); ++i) c[i] = T(2.0 / double(2 * i + 1));
    return c;
  }();
  // x = 2ⁿ·m with m in [√½, √2).
  constexpr Word<T> kUnit = Word<T>{1} << kMantissaBits<T>;
  const Bits<T> root_half = Bits<T>(splat(T(0.70710678118654752440)));
  const Bits<T> shifted = Bits<T>(x) + (Bits<T>(splat(T(1))) - root_half);
  const Vec<T> m = Vec<T>((shifted & (kUnit - 1)) + root_half);
  const Vec<T> n = Vec<T>((shifted >> kMantissaBits<T>) | Bits<T>(splat(T(kUnit)))) -
                   T(kUnit + kExponentBias<T>);
  const Vec<T> s = (m - T(1)) / (m + T(1));
  return multiply_add(s, polynomial(s * s, kSeries), multiply_add(n, splat(T(kLn2)), x - x));
}

// log(1 + x) for x ≥ 0. The quotient undoes the rounding of 1 + x, so small x stay accurate.
template <class T>
EIGENMLP_INLINE Vec<T> logarithm_of_one_plus(Vec<T> x) {
  const Vec<T> sum = x + T(1), added = sum - T(1);
  return added == Vec<T>{} ? x : logarithm<T>(sum) * (x / added);
}

}  // namespace eigenmlp
