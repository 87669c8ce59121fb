// A lookup layer must train as a dense one does on the centred inputs that it stands for.
#pragma once

#include <random>

#include "checks.hpp"
#include "engine/predict.hpp"
#include "engine/train.hpp"

namespace eigenmlp {

// Its columns are dense ones, two numbers and a category. Every row also has a bag.
template <class T>
class LookupProblem {
 public:
  static constexpr Index kRows = 330, kRamps = 9, kLevels = 5, kOutputs = 3;

  LookupProblem(Index dense, Index words, Index hidden) : hidden_(hidden) {
    Lookups<T>& x = *lookups_;
    x.width = dense + 3;
    for (Index j = 0; j < dense; ++j) x.dense.push_back(j);
    x.runs = {{dense, dense, kRamps, 1, true},
              {dense + 1, dense + kRamps, kRamps, 3, true},
              {dense + 2, dense + 2 * kRamps, kLevels, 1, false}};
    x.first_word = dense + 2 * kRamps + kLevels;
    x.words = words;
    gains_.assign(inputs_ = x.first_word + words, 1);
    for (Index r = 0; r < inputs_; ++r) means_.push_back(uniform(0, 1));
    for (Index row = 0; row < kRows; ++row) add_row(row);
    x.values = values_.data();
    x.bag_starts = starts_.data();
    x.bag_words = words_.data();
    x.bag_amounts = amounts_.data();
    x.bag_entries = Index(words_.size());
    x.gains = gains_.data();
    x.means = means_.data();
    // The first layer starts at 0, which is the same as a table and as weights.
    start_.resize(inputs_ * hidden);
    for (Index i = 0; i < hidden * kOutputs + hidden + kOutputs; ++i)
      start_.push_back(uniform(-1, 1));
  }

  // The probabilities after training.
  std::vector<T> fit(bool looks_up, Solver solver, int threads) const {
    Features<T> x{kRows,
                  inputs_,
                  reinterpret_cast<const char*>(expanded_.data()),
                  inputs_ * Index(sizeof(T)),
                  sizeof(T),
                  convert<T, T>,
                  true};
    if (looks_up) x.lookups = lookups_;
    Network<T> network;
    network.layers = {{inputs_, hidden_, {}}, {hidden_, kOutputs, {}}};
    network.activation = Activation::kTanh;
    network.head = {Link::kSoftmax, kOutputs, 0, Loss::kLog};
    const auto read_from = [&](const std::vector<T>& flat) {
      const auto arrays = split_flat(network.layers, flat.data());
      for (Index l = 0; l < 2; ++l) network.layers[l].arrays = arrays[l];
    };
    read_from(start_);

    TrainSettings settings;
    settings.optimizer = {solver, 0, solver == Solver::kAdam ? 0.5 : 0, 0, false, 0.9, 0.99, 1e-2};
    settings.epochs = 3;
    settings.batch = 110;
    settings.rate = 0.01;
    std::uint32_t stream[RandomStream::kStateSize] = {};
    const TrainData<T> data{{x, labels_.data()}, nullptr, kRows, RandomStream(stream)};
    std::vector<T> trained(start_.size()), first(trained), second(trained), out(kRows * kOutputs);
    Progress progress;
    const Hooks<T> hooks{[](Index) { return false; }};
    Trainer<T>(network, data, settings, progress, hooks, threads)
        .run({split_flat(network.layers, trained.data()), {first.data(), second.data()}});
    read_from(trained);
    Watch watch([] { return false; });
    Predictor<T>(network, data.samples, Answer::kOutputs, 0).run(out.data(), threads, watch);
    return out;
  }

 private:
  T uniform(double low, double high) { return float(low + (high - low) * (random_() / 0x1p32)); }

  void add_row(Index row) {
    const Lookups<T>& x = *lookups_;
    labels_.push_back(std::int32_t(random_() % kOutputs));
    for (std::size_t j = 0; j < x.dense.size(); ++j) {
      expanded_.push_back(values_.emplace_back(uniform(-0.3, 0.3)));
    }
    for (const Run& run : x.runs) {
      const T position = run.ramps ? uniform(0, kRamps - 1) : T(random_() % kLevels);
      const bool missing = (row + run.column) % 7 == 0;
      const T value = values_.emplace_back(missing ? NAN : position * T(run.stride));
      for (Index k = 0; k < run.count; ++k) {
        const T ramp = std::clamp<T>(value / T(run.stride) - T(k - 1), 0, 1);
        expanded_.push_back(missing ? 0
                                    : (run.ramps ? ramp : value == T(k)) - means_[run.first + k]);
      }
    }
    expanded_.resize(expanded_.size() + x.words);
    for (Index count = x.words ? random_() % 6 : 0; count > 0; --count) {
      const Index word = words_.emplace_back(std::int32_t(random_() % (x.words + 9)));
      const T amount = amounts_.emplace_back(uniform(0, 1));
      if (word < x.words) expanded_[row * inputs_ + x.first_word + word] += amount;
    }
    starts_.push_back(std::int64_t(words_.size()));
  }

  Index hidden_, inputs_;
  std::mt19937 random_{1};
  std::shared_ptr<Lookups<T>> lookups_ = std::make_shared<Lookups<T>>();
  std::vector<T> values_, amounts_, gains_, means_, expanded_, start_;
  std::vector<std::int64_t> starts_{0};
  std::vector<std::int32_t> words_, labels_;
};

template <class T>
void check_lookups(double tolerance) {
  // Only under plain descent does a word that is not in use stand still in a dense layer too.
  const Index cases[][3] = {{0, 0, 5}, {3, 0, 41}, {270, 0, 19}, {0, 90, 1}, {11, 150, 203}};
  for (const auto& [dense, words, hidden] : cases) {
    const LookupProblem<T> problem(dense, words, hidden);
    const Solver solver = words ? Solver::kSgd : Solver::kAdam;
    const std::vector<T> got = problem.fit(true, solver, 1), wanted = problem.fit(false, solver, 1);
    const std::string name = "lookups into " + std::to_string(hidden) + " units: ";
    expect(distance(got, Values(wanted.begin(), wanted.end())) < 10 * tolerance, name + "training");
    expect(got == problem.fit(true, solver, 3), name + "the same bits on 3 threads");
  }
}

}  // namespace eigenmlp
