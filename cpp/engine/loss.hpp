// The output layer: predictions, losses and their derivatives.
// Here each lane holds one sample, so a narrow output wastes nothing and softmax needs no sum
// across lanes. An array of `outputs` vectors holds kLanes samples.
#pragma once

#include "elementary.hpp"
#include "matrix.hpp"

namespace eigenmlp {

enum class Link { kIdentity, kLogistic, kSoftmax, kExp, kLeakyRelu };
enum class Loss { kLog, kSquared, kPoisson, kAbsolute, kHuber, kQuantile };

template <class T>
struct Head {
  Link link = Link::kIdentity;
  Index outputs = 0;
  T slope = 0;  // of a leaky link
  Loss loss = Loss::kSquared;
  T parameter = 0;  // Huber's threshold, or the quantile

  // One logistic output p stands for two classes, with the probabilities 1 − p and p.
  bool binary() const { return link == Link::kLogistic && outputs == 1; }
  Index columns() const { return outputs + binary(); }
  // Targets per sample: softmax takes one class number.
  Index target_count() const { return link == Link::kSoftmax ? 1 : outputs; }
  // scikit-learn reports some losses as a mean over the outputs, but descends on the sum.
  double loss_divisor() const { return loss == Loss::kLog || loss == Loss::kPoisson ? 1 : outputs; }

  // Sums z to predictions p, in place.
  EIGENMLP_INLINE void predict(Vec<T>* z) const {
    switch (link) {
      case Link::kIdentity:
        return;
      case Link::kLogistic:
        return each(z, logistic<T>);
      case Link::kExp:
        return each(z, exponential<T>);
      case Link::kLeakyRelu:
        return each(z, [&](Vec<T> x) { return x < Vec<T>{} ? x * slope : x; });
      case Link::kSoftmax:
        Vec<T> largest = z[0], total{};
        for (Index k = 1; k < outputs; ++k) largest = at_least(z[k], largest);
        for (Index k = 0; k < outputs; ++k) total += z[k] = exponential<T>(z[k] - largest);
        const Vec<T> scale = T(1) / total;
        return each(z, [&](Vec<T> x) { return x * scale; });
    }
  }

  // Sums z to log p, in place, for a logistic or softmax link. A p near 0 would underflow, so
  // it is not formed. A logistic p above ½ is, since programs compare with the log of what they
  // get.
  EIGENMLP_FLATTEN void predict_logarithms(Vec<T>* z) const {
    const Vec<T> zero{}, one = splat(T(1));
    if (link == Link::kLogistic) {
      if (binary()) z[1] = std::exchange(z[0], -z[0]);
      for (Index k = 0; k < columns(); ++k) {
        z[k] = at_most(z[k], zero) + logarithm<T>(logistic<T>(magnitude<T>(z[k])));
      }
      return;
    }
    Vec<T> largest = z[0], ties = -one, others{};  // Σ exp(z − largest) = 1 + ties + others
    for (Index k = 1; k < outputs; ++k) largest = at_least(z[k], largest);
    for (Index k = 0; k < outputs; ++k) {
      z[k] -= largest;
      ties += z[k] == zero ? one : zero;
      others += z[k] == zero ? zero : exponential<T>(z[k]);
    }
    const Vec<T> log_total = logarithm_of_one_plus<T>(ties + others);
    each(z, [&](Vec<T> x) { return x - log_total; });
  }

  // Replaces sums z with factor·∂p[k]/∂z. No 1 − p is formed, since it would cancel near p = 1.
  EIGENMLP_FLATTEN void differentiate_prediction(Vec<T>* z, Index k, Vec<T> factor) const {
    const Vec<T> zero{}, x = z[k];
    if (link == Link::kSoftmax) {  // p[k]·(1 − p[k]) by its own sum, and −p[k]·p[j] by the others
      predict(z);
      const Vec<T> own = std::exchange(z[k], zero) * factor;
      Vec<T> others{};
      for (Index j = 0; j < outputs; ++j) others += std::exchange(z[j], -own * z[j]);
      z[k] = own * others;
      return;
    }
    if (link == Link::kLogistic) factor *= logistic<T>(x) * logistic<T>(-x);
    if (link == Link::kExp) factor *= exponential<T>(x);
    if (link == Link::kLeakyRelu) factor = x < zero ? factor * slope : factor;
    std::fill_n(z, outputs, zero);
    z[k] = factor;
  }

  // The class number that predictions stand for: the first largest, or 1 where p > ½.
  Vec<T> label(const Vec<T>* p) const {
    if (link == Link::kLogistic) return p[0] > T(0.5) ? splat(T(1)) : Vec<T>{};
    Vec<T> largest = p[0], best{};
    for (Index k = 1; k < outputs; ++k) {
      best = p[k] > largest ? splat(T(k)) : best;
      largest = at_least(p[k], largest);
    }
    return best;
  }

  // Replaces sums z with weight·∂loss/∂z, and returns what `loss_from` needs. The two are apart
  // because softmax's logarithm would lengthen the chain that the backward pass waits for.
  EIGENMLP_INLINE Vec<T> differentiate(Vec<T>* z, const Vec<T>* y, Vec<T> weight) const {
    const Vec<T> zero{}, one = splat(T(1)), limit = splat(parameter);
    if (link == Link::kSoftmax) {
      predict(z);
      Vec<T> right{}, number{};
      for (Index k = 0; k < outputs; ++k, number += one) {
        const auto is_label = y[0] == number;
        right = is_label ? z[k] : right;
        z[k] = weight * (is_label ? z[k] - one : z[k]);
      }
      return right;
    }
    Vec<T> total{};
    // f(z, y) returns ∂loss/∂z and adds the loss to the total.
    const auto sum = [&](auto f) __attribute__((always_inline)) {
      for (Index k = 0; k < outputs; ++k) z[k] = weight * f(z[k], y[k]);
      return total;
    };
    switch (loss) {
      case Loss::kLog:
        return sum([&](Vec<T> x, Vec<T> t) {
          // Both p and 1 − p come from the logit, so that neither is lost to cancellation.
          const Vec<T> e = exponential<T>(-magnitude<T>(x)), large = one / (one + e);
          total += surprise((x < zero) == (t == zero) ? large : e * large);
          return (x < zero ? e * large : large) - t;
        });
      case Loss::kPoisson:  // y·log(y/p) − y + p
        return sum([&](Vec<T> x, Vec<T> t) {
          const Vec<T> error = exponential<T>(x) - t;
          total += (t > zero ? t * (logarithm<T>(t) - x) : zero) + error;
          return error;
        });
      case Loss::kAbsolute:
        return sum([&](Vec<T> x, Vec<T> t) {
          total += magnitude<T>(x - t);
          return x > t ? one : x < t ? -one : zero;
        });
      case Loss::kHuber:
        return sum([&](Vec<T> x, Vec<T> t) {
          const Vec<T> clipped = at_most(at_least(x - t, -limit), limit);
          total += clipped * (x - t - clipped * T(0.5));
          return clipped;
        });
      case Loss::kQuantile:
        return sum([&](Vec<T> x, Vec<T> t) {
          const Vec<T> pull = x > t ? one - limit : x < t ? -limit : zero;
          total += pull * (x - t);
          return pull;
        });
      case Loss::kSquared:
        break;
    }
    const Vec<T> below_zero = splat(link == Link::kLeakyRelu ? slope : T(1));
    return sum([&](Vec<T> x, Vec<T> t) {
      const Vec<T> derivative = x < zero ? below_zero : one, error = x * derivative - t;
      total += error * error * T(0.5);
      return error * derivative;
    });
  }

  // Each sample's loss, summed over the outputs.
  Vec<T> loss_from(Vec<T> result) const {
    return link == Link::kSoftmax ? surprise(result) : result;
  }

 private:
  template <class F>
  EIGENMLP_INLINE void each(Vec<T>* z, F f) const {
    for (Index k = 0; k < outputs; ++k) z[k] = f(z[k]);
  }

  // −log p, with p kept within [ε, 1 − ε] as scikit-learn does.
  static EIGENMLP_INLINE Vec<T> surprise(Vec<T> p) {
    constexpr T kEpsilon = std::numeric_limits<T>::epsilon();
    return -logarithm<T>(at_most(at_least(p, splat(kEpsilon)), splat(1 - kEpsilon)));
  }
};

}  // namespace eigenmlp
