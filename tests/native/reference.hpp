// A network in plain scalar double arithmetic, one row at a time, to check the engine against.
#pragma once

#include <cmath>
#include <numeric>
#include <vector>

#include "engine/predict.hpp"
#include "engine/train.hpp"

namespace eigenmlp {

using Values = std::vector<double>;

struct Reference {
  std::vector<Index> sizes;
  Activation activation;
  Link link;
  Values parameters;  // for each layer, its weights (fan_in × fan_out) and then its intercepts
  Values first_moment = Values(parameters.size()), second_moment = Values(parameters.size());
  double steps = 0;
  double units_seen = 0, units_dropped = 0;

  Index depth() const { return Index(sizes.size()) - 1; }

  Index start(Index layer) const {
    Index start = 0;
    for (Index l = 0; l < layer; ++l) start += (sizes[l] + 1) * sizes[l + 1];
    return start;
  }

  Values predict(const double* x) {
    return forward(x, [](Index, Index) { return 1.0; }).back().a;
  }

  // The predictions' derivatives, outputs × features.
  Values jacobian(const double* x) const {
    const auto stages = forward(x, [](Index, Index) { return 1.0; });
    const Values& p = stages.back().a;
    Values result;
    for (std::size_t k = 0; k < p.size(); ++k) {
      Values delta(p.size());
      delta[k] = link == Link::kIdentity ? 1 : p[k] * (1 - p[k]);
      for (std::size_t j = 0; link == Link::kSoftmax && j < p.size(); ++j) {
        if (j != k) delta[j] = -p[k] * p[j];
      }
      for (Index l = depth() - 1; l >= 0; --l) delta = carry_back(l, stages[l], delta);
      result.insert(result.end(), delta.begin(), delta.end());
    }
    return result;
  }

  // The gradient of the mean data loss, laid out like the parameters.
  Values gradient(const Values& X, const Values& Y, Index rows) const {
    Values sum(parameters.size());
    for (Index row = 0; row < rows; ++row) {
      const auto stages = forward(&X[row * sizes[0]], [](Index, Index) { return 1.0; });
      backward(stages, &Y[row * sizes.back()], sum);
    }
    for (double& value : sum) value /= double(rows);
    return sum;
  }

  // One epoch over `order`. Returns the mean data loss.
  double train(const Values& X, const Values& Y, const std::vector<RowNumber>& order,
               const TrainSettings& settings, std::uint32_t dropout_seed) {
    const Index rows = Index(order.size());
    double loss = 0;
    for (Index first = 0; first < rows; first += settings.batch) {
      const Index count = std::min(settings.batch, rows - first);
      Values gradient(parameters.size());
      for (Index place = first; place < first + count; ++place) {
        const auto stages = forward(&X[order[place] * sizes[0]], [&](Index layer, Index unit) {
          return dropout_factor(settings.dropout, dropout_seed, layer, place, unit);
        });
        const double* y = &Y[order[place] * sizes.back()];
        loss += row_loss(stages.back().a, y);
        backward(stages, y, gradient);
      }
      descend(gradient, double(count), settings);
    }
    return loss / double(rows);
  }

 private:
  struct Stage {
    Values a, derivative;
  };

  // The value and the derivative.
  std::pair<double, double> activate(double z) const {
    if (activation == Activation::kRelu) return {std::max(z, 0.0), z > 0};
    if (activation == Activation::kTanh) return {std::tanh(z), 1 - std::tanh(z) * std::tanh(z)};
    const double c = std::sqrt(2 / std::acos(-1.0)), t = std::tanh(c * (z + 0.044715 * z * z * z));
    return {z * (1 + t) / 2, (1 + t) / 2 + z * (1 - t * t) * c * (1 + 3 * 0.044715 * z * z) / 2};
  }

  // `place` is the row's place in the epoch.
  double dropout_factor(double rate, std::uint32_t seed, Index layer, Index place, Index unit) {
    const auto mix = [](std::uint32_t word, Index more) {
      return scramble(word + std::uint32_t(more));
    };
    const bool dropped = (mix(mix(mix(seed, layer), place), unit) >> 8) < rate * (1 << 24);
    units_seen += 1;
    units_dropped += dropped;
    return dropped ? 0 : 1 / (1 - rate);
  }

  template <class Factor>
  std::vector<Stage> forward(const double* x, Factor factor) const {
    std::vector<Stage> stages{{Values(x, x + sizes[0]), {}}};
    for (Index l = 0; l < depth(); ++l) {
      const Index in = sizes[l], out = sizes[l + 1];
      const double* w = &parameters[start(l)];
      Values z(w + in * out, w + (in + 1) * out), derivative(out);
      for (Index i = 0; i < in; ++i) {
        for (Index j = 0; j < out; ++j) z[j] += stages[l].a[i] * w[i * out + j];
      }
      for (Index j = 0; j < out && l + 1 < depth(); ++j) {
        const auto [value, slope] = activate(z[j]);
        const double kept = factor(l, j);
        z[j] = kept * value;
        derivative[j] = kept * slope;
      }
      stages.push_back({z, derivative});
    }
    Values& p = stages.back().a;
    if (link == Link::kIdentity) return stages;
    for (double& value : p) value = std::exp(value);
    const double total = std::accumulate(p.begin(), p.end(), 0.0);
    for (double& value : p) value /= link == Link::kSoftmax ? total : 1 + value;
    return stages;
  }

  double row_loss(const Values& p, const double* y) const {
    double loss = 0;
    for (std::size_t k = 0; k < p.size(); ++k) {
      if (link == Link::kIdentity) loss += (p[k] - y[k]) * (p[k] - y[k]) / double(2 * p.size());
      if (link == Link::kSoftmax) loss -= y[k] * std::log(p[k]);
      if (link == Link::kLogistic) loss -= std::log(y[k] == 1 ? p[k] : 1 - p[k]);
    }
    return loss;
  }

  // From the deltas of layer l's sums to those of its inputs, which are `stage`.
  Values carry_back(Index l, const Stage& stage, const Values& delta) const {
    Values earlier(sizes[l]);
    const double* w = &parameters[start(l)];
    for (Index i = 0; i < sizes[l]; ++i, w += sizes[l + 1]) {
      const double derivative = l > 0 ? stage.derivative[i] : 1;
      earlier[i] = derivative * std::inner_product(delta.begin(), delta.end(), w, 0.0);
    }
    return earlier;
  }

  void backward(const std::vector<Stage>& stages, const double* y, Values& gradient) const {
    Values delta = stages.back().a;
    for (std::size_t k = 0; k < delta.size(); ++k) delta[k] -= y[k];
    for (Index l = depth() - 1; l >= 0; --l) {
      const Index in = sizes[l], out = sizes[l + 1];
      double* g = &gradient[start(l)];
      for (Index i = 0; i <= in; ++i) {
        const double a = i < in ? stages[l].a[i] : 1;
        for (Index j = 0; j < out; ++j) g[i * out + j] += a * delta[j];
      }
      if (l > 0) delta = carry_back(l, stages[l], delta);
    }
  }

  // Adam, or SGD with Nesterov's momentum.
  void descend(const Values& gradient, double rows, const TrainSettings& settings) {
    const OptimizerSettings& o = settings.optimizer;
    steps += 1;
    const double adam_rate =
        settings.rate * std::sqrt(1 - std::pow(o.beta_2, steps)) / (1 - std::pow(o.beta_1, steps));
    for (Index l = 0; l < depth(); ++l) {
      for (Index end = start(l + 1), i = start(l); i < end; ++i) {
        double &w = parameters[i], &m = first_moment[i], &v = second_moment[i];
        const double g = (gradient[i] + (i < end - sizes[l + 1] ? o.alpha * w : 0)) / rows;
        if (o.solver == Solver::kAdam) {
          m = o.beta_1 * m + (1 - o.beta_1) * g;
          v = o.beta_2 * v + (1 - o.beta_2) * g * g;
          w -= adam_rate * m / (std::sqrt(v) + o.epsilon);
        } else {
          m = o.momentum * m - settings.rate * g;
          w += o.momentum * m - settings.rate * g;
        }
      }
    }
  }
};

}  // namespace eigenmlp
