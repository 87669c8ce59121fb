// The loss and the score of a network on rows that it does not train on.
#pragma once

#include "loss_pass.hpp"
#include "sweep.hpp"

namespace eigenmlp {

struct Scores {
  double loss = NAN;   // without the penalty
  double score = NAN;  // accuracy, or R² averaged over the outputs
};

template <class T>
class Validator {
 public:
  Validator(const Network<T>& network, const Samples<T>& samples, Rows rows, Team& team,
            Watch& watch)
      : task_{network, samples, Purpose::kPredict},
        head_(network.head),
        watch_(watch),
        sweep_(task_, rows, team, watch) {
    if (head_.loss != Loss::kLog) measure_spread(samples, rows);
  }

  Scores score() {
    const Index miss_count = head_.loss == Loss::kLog ? 1 : head_.outputs;
    std::vector<LossSum> losses(sweep_.shards());
    std::vector<double> misses(sweep_.shards() * miss_count);  // wrong rows, or squared errors
    sweep_.run([&](LossPass<T>& pass, Rows rows, Index shard) {
      losses[shard] += pass.run(rows);
      if (watch_.stopped()) return;
      pass.read_sums_in_order([&](Index row, Vec<T>* p) {
        add_misses(p, pass.targets(row), pass.weights(row), &misses[shard * miss_count]);
      });
    });
    LossSum total;
    for (const LossSum& sum : losses) total += sum;
    if (watch_.stopped()) return {};
    if (total.weight == 0) throw WeightlessRows("validation");
    Scores scores{total.loss / total.weight / head_.loss_divisor(), 0};
    for (Index k = 0; k < miss_count; ++k) {
      double missed = 0;
      for (Index s = 0; s < sweep_.shards(); ++s) missed += misses[s * miss_count + k];
      const double worst = spread_.empty() ? total.weight : spread_[k];
      // A constant target scores 1 if it is hit exactly, and otherwise 0.
      scores.score += (worst != 0 ? 1 - missed / worst : missed == 0) / double(miss_count);
    }
    if (!std::isfinite(scores.loss) || !std::isfinite(scores.score)) return {};
    return scores;
  }

 private:
  // Σ w·(y − mean)² for each output.
  void measure_spread(const Samples<T>& samples, Rows rows) {
    const Index outputs = head_.outputs;
    std::vector<double> sums(outputs);
    double weight = 0;
    const auto each = [&](auto f) {
      for (Index i = 0; i < rows.count; ++i) {
        const T* y = samples.targets + rows[i] * outputs;
        for (Index k = 0; k < outputs; ++k) f(k, double(y[k]), double(samples.weight(rows[i])));
      }
    };
    each([&](Index k, double y, double w) { sums[k] += w * y, weight += k == 0 ? w : 0; });
    spread_.resize(outputs);
    each([&](Index k, double y, double w) { spread_[k] += w * std::pow(y - sums[k] / weight, 2); });
  }

  void add_misses(Vec<T>* p, const Vec<T>* y, Vec<T> weight, double* misses) const {
    const Vec<T> zero{};
    head_.predict(p);
    if (head_.loss != Loss::kLog) {
      for (Index k = 0; k < head_.outputs; ++k) {
        const Vec<T> error = p[k] - y[k];
        misses[k] += sum_lanes<T>(weight == zero ? zero : weight * error * error);
      }
      return;
    }
    auto wrong = head_.label(p) != y[0];
    for (Index k = 1; k < head_.target_count(); ++k) wrong |= head_.label(p + k) != y[k];
    misses[0] += sum_lanes<T>(wrong ? weight : zero);
  }

  const Task<T> task_;
  const Head<T>& head_;
  const Watch& watch_;
  Sweep<T, LossPass<T>> sweep_;
  std::vector<double> spread_;
};

}  // namespace eigenmlp
