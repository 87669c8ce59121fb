// One optimiser step on a block of packed parameters.
#pragma once

#include <cmath>

#include "matrix.hpp"

namespace eigenmlp {

// kGradient changes no parameter: it leaves the gradient in the first moment, for L-BFGS.
enum class Solver { kGradient, kSgd, kAdam };

constexpr int moment_count(Solver solver) { return solver == Solver::kAdam ? 2 : 1; }

struct OptimizerSettings {
  Solver solver = Solver::kAdam;
  double alpha = 0, weight_decay = 0;
  double momentum = 0;
  bool nesterov = false;
  double beta_1 = 0, beta_2 = 0, epsilon = 0;
  bool fit_intercept = true;
};

// A gradient summed over a batch, in one or more shards that are still to be added up.
template <class T>
struct Gradient {
  const T* data;
  Index shards = 1, shard_stride = 0;

  EIGENMLP_INLINE Vec<T> at(Index i) const {
    Vec<T> g = load(data + i);
    for (Index s = 1; s < shards; ++s) g += load(data + s * shard_stride + i);
    return g;
  }
};

// Parameters, their moments and their gradient.
template <class T>
struct UpdatedArrays {
  T *w, *m, *v;
  Gradient<T> gradient;
};

template <class T>
class Update {
 public:
  // For step number `step`, from 1, on a batch whose row weights sum to `weight`.
  Update(const OptimizerSettings& settings, double rate, double step, double weight)
      : settings_(settings), scale_(T(1 / weight)), rate_(T(rate)) {
    shrink_ = T(1 - rate * settings.weight_decay);
    if (settings.solver == Solver::kAdam) {
      rate_ = T(rate * std::sqrt(1 - power(settings.beta_2, step)) /
                (1 - power(settings.beta_1, step)));
    }
  }

  bool fits_intercepts() const { return settings_.fit_intercept; }
  T scale() const { return scale_; }    // turns a gradient's sum into its mean
  T shrink() const { return shrink_; }  // what weight decay leaves

  // Updates values [begin, end) and returns the sum of their squares from before.
  // Intercepts are neither penalised nor decayed.
  template <bool Intercepts>
  EIGENMLP_INLINE Vec<T> apply(const UpdatedArrays<T> arrays, Index begin, Index end) const {
    const Vec<T> scale = splat(scale_), shrink = splat(shrink_), alpha = splat(T(settings_.alpha));
    Vec<T> squares{};
    with_rule(arrays.m, arrays.v, [&](auto f) __attribute__((always_inline)) {
      for (Index i = begin; i < end; i += kLanes<T>) {
        const Vec<T> w = load(arrays.w + i), g = arrays.gradient.at(i);
        if constexpr (Intercepts) {
          store(arrays.w + i, w + f(i, g * scale));
        } else {
          squares = multiply_add(w, w, squares);
          store(arrays.w + i, multiply_add(w, shrink, f(i, multiply_add(alpha, w, g) * scale)));
        }
      }
    });
    return squares;
  }

  // Calls use(f), where f(i, g) updates the moments at i and returns the change in the parameter.
  template <class Use>
  EIGENMLP_INLINE void with_rule(T* first, T* second, Use use) const {
    const Vec<T> descent = splat(-rate_);
    if (settings_.solver == Solver::kAdam) {
      const Vec<T> beta_1 = splat(T(settings_.beta_1)), rest_1 = splat(T(1 - settings_.beta_1));
      const Vec<T> beta_2 = splat(T(settings_.beta_2)), rest_2 = splat(T(1 - settings_.beta_2));
      const Vec<T> epsilon = splat(std::max(T(settings_.epsilon), std::numeric_limits<T>::min()));
      return use([=](Index i, Vec<T> g) {
        const Vec<T> m = multiply_add(beta_1, load(first + i), rest_1 * g);
        const Vec<T> v = multiply_add(beta_2, load(second + i), rest_2 * g * g);
        store(first + i, m);
        store(second + i, v);
        return descent * m / (square_root<T>(v) + epsilon);
      });
    }
    if (settings_.solver == Solver::kSgd) {
      const Vec<T> momentum = splat(T(settings_.momentum));
      const bool nesterov = settings_.nesterov;
      return use([=](Index i, Vec<T> g) {
        const Vec<T> push = descent * g, velocity = multiply_add(momentum, load(first + i), push);
        store(first + i, velocity);
        return nesterov ? multiply_add(momentum, velocity, push) : velocity;
      });
    }
    use([=](Index i, Vec<T> g) {
      store(first + i, g);
      return Vec<T>{};
    });
  }

 private:
  // Once βᵏ is too small to show beside 1, a short step is spared the call.
  static double power(double beta, double step) {
    return (1 - beta) * step > 40 ? 0 : std::pow(beta, step);
  }

  const OptimizerSettings& settings_;
  T scale_, rate_, shrink_;
};

}  // namespace eigenmlp
