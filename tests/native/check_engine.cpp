// Trains and predicts with the engine alone and compares with reference.hpp. It needs no Python,
// so it also runs under emulators and ThreadSanitizer.
#include <cstdio>
#include <random>

#include "bindings/cpu.hpp"
#include "check_lookups.hpp"
#include "engine/gradient.hpp"

namespace eigenmlp {
namespace {

struct Case {
  const char* name;
  std::vector<Index> sizes;
  Activation activation;
  Link link;
  Solver solver;
  Index rows, batch;
  double dropout = 0;
  bool sparse = false;
  bool threaded = false;  // large enough for the engine to start its threads
  bool scaled = false;

  bool scales_targets() const { return scaled && link == Link::kIdentity; }
  bool binary() const { return link == Link::kLogistic && sizes.back() == 1; }
};

constexpr auto kRelu = Activation::kRelu, kTanh = Activation::kTanh, kGelu = Activation::kGelu;
constexpr auto kSoftmax = Link::kSoftmax, kLogistic = Link::kLogistic, kSquared = Link::kIdentity;
constexpr auto kAdam = Solver::kAdam, kSgd = Solver::kSgd;
constexpr Index kEpochs = 2;
constexpr Index kJacobianRows = 5;  // that the reference works out

const Case kCases[] = {
    {"one unit", {1, 1, 1}, kTanh, kSquared, kSgd, 9, 1},
    {"no hidden layer", {7, 3}, kRelu, kSoftmax, kAdam, 41, 13},
    {"small and odd", {5, 17, 9, 3}, kRelu, kSoftmax, kAdam, 101, 23},
    {"samples across the lanes", {10, 21, 13, 3}, kRelu, kSoftmax, kAdam, 509, 100},
    {"one output", {33, 131, 1}, kGelu, kSquared, kAdam, 131, 67},
    {"two outputs", {19, 97, 2}, kTanh, kSquared, kSgd, 90, 90},
    {"binary", {13, 65, 47, 1}, kRelu, kLogistic, kSgd, 83, 29},
    {"many labels", {11, 49, 19}, kGelu, kLogistic, kAdam, 61, 17},
    {"many classes", {23, 79, 37}, kTanh, kSoftmax, kSgd, 75, 32},
    {"dropout", {21, 70, 33, 5}, kRelu, kSoftmax, kSgd, 120, 50, 0.25},
    {"sparse", {301, 83, 3}, kTanh, kSoftmax, kAdam, 97, 31, 0, true},
    {"sparse, one output", {53, 1}, kRelu, kLogistic, kSgd, 60, 25, 0, true},
    {"wide", {263, 301, 271, 7}, kGelu, kSoftmax, kAdam, 53, 19, 0, false, true},
    {"long batches", {29, 67, 35, 3}, kTanh, kSquared, kSgd, 1501, 601, 0.25, false, true},
    {"wide and sparse", {517, 275, 11}, kTanh, kLogistic, kSgd, 211, 89, 0, true, true},
    {"scaled", {21, 35, 4}, kTanh, kSquared, kAdam, 77, 20, 0, false, false, true},
    {"scaled, binary", {5, 18, 1}, kRelu, kLogistic, kSgd, 50, 16, 0, false, false, true},
    {"scaled and sparse", {531, 70, 2}, kGelu, kSquared, kSgd, 401, 150, 0, true, true, true},
};

// Random data and starting weights, all exact in float.
struct Problem {
  Values X, Y, parameters;
  Values x_mean, x_scale, y_mean, y_scale;  // 0 and 1 where a case is not scaled
  Values standard_X;
  std::vector<std::int32_t> labels;

  explicit Problem(const Case& c) {
    std::mt19937 random(1);
    const auto uniform = [&](double bound) { return float(bound * (random() / 0x1p31 - 1)); };
    for (Index i = 0; i < c.rows * c.sizes[0]; ++i) {
      X.push_back(c.sparse && random() % 8 ? 0 : uniform(2));
    }
    for (Index row = 0; row < c.rows; ++row) {
      labels.push_back(std::int32_t(random() % c.sizes.back()));
      for (Index k = 0; k < c.sizes.back(); ++k) {
        const double value = uniform(1);
        Y.push_back(c.link == kSoftmax    ? k == labels[row]
                    : c.link == kLogistic ? value > 0
                                          : value);
      }
    }
    for (std::size_t l = 0; l + 1 < c.sizes.size(); ++l) {
      const double bound = std::sqrt(6.0 / double(c.sizes[l] + c.sizes[l + 1]));
      for (Index i = 0; i < (c.sizes[l] + 1) * c.sizes[l + 1]; ++i) {
        parameters.push_back(uniform(bound));
      }
    }
    for (Index j = 0; j < c.sizes[0]; ++j) {
      // Sparse data has a few centred columns, with long gaps between them.
      x_mean.push_back(c.scaled && (!c.sparse || j % 263 < 4) ? uniform(1) : 0);
      x_scale.push_back(c.scaled ? 2 + uniform(1) : 1);
    }
    for (Index k = 0; k < c.sizes.back(); ++k) {
      y_mean.push_back(c.scales_targets() ? uniform(1) : 0);
      y_scale.push_back(c.scales_targets() ? 1 + uniform(0.5) : 1);
    }
    for (std::size_t i = 0; i < X.size(); ++i) {
      standard_X.push_back((X[i] - x_mean[i % c.sizes[0]]) / x_scale[i % c.sizes[0]]);
    }
  }
};

TrainSettings settings_for(const Case& c) {
  TrainSettings settings;
  // A large epsilon keeps Adam from magnifying the rounding of gradients near zero.
  settings.optimizer = {c.solver, 0.1, 0, 0.9, true, 0.9, 0.999, 1e-3};
  settings.epochs = kEpochs;
  settings.batch = c.batch;
  settings.shuffle = true;
  settings.dropout = c.dropout;
  settings.rate = c.solver == kAdam ? 0.002 : 0.02;
  return settings;
}

struct Shuffler {
  std::vector<RowNumber> order;
  std::uint32_t state[RandomStream::kStateSize];
  RandomStream stream{state};

  explicit Shuffler(Index rows) : order(rows) {
    std::iota(order.begin(), order.end(), 0);
    stream.seed(7);
  }
};

// The engine's network, trained on a problem.
template <class T>
class Fit {
 public:
  std::vector<T> parameters;
  std::vector<T> first_gradient;  // at the starting weights
  Values losses;
  int team_size;

  Fit(const Case& c, const Problem& problem, int threads)
      : parameters(problem.parameters.size()),
        case_(c),
        threads_(threads),
        targets_(rounded(problem.Y)),
        x_mean_(rounded(problem.x_mean)),
        x_scale_(rounded(problem.x_scale)),
        y_mean_(rounded(problem.y_mean)),
        y_scale_(rounded(problem.y_scale)) {
    store_features(problem.X);
    const std::vector<T> start = rounded(problem.parameters);
    read_from(start);
    network_.activation = c.activation;
    network_.head = {c.link, c.sizes.back(), 0, c.link == kSquared ? Loss::kSquared : Loss::kLog};
    if (c.scales_targets()) network_.target_scaling = {y_mean_.data(), y_scale_.data()};

    Shuffler shuffler(c.rows);
    TrainData<T> data{{features(c.rows)}, shuffler.order.data(), c.rows, shuffler.stream};
    if (c.link == kSoftmax) data.samples.labels = problem.labels.data();
    if (c.link != kSoftmax) data.samples.targets = targets_.data();
    data.validation = data.samples;
    data.validation_rows = {nullptr, 0, c.rows};
    take_gradient(data.samples);

    std::vector<T> first_moment(start.size()), second_moment(start.size());
    const StateArrays<T> result{arrays_in(parameters.data()),
                                {first_moment.data(), second_moment.data()}};
    const TrainSettings settings = settings_for(c);
    const Hooks<T> hooks{[](Index) { return false; }};
    Progress progress;
    team_size = Team(threads, Trainer<T>::work(network_, data, settings)).size();
    Trainer<T> trainer(network_, data, settings, progress, hooks, threads);
    for (const Epoch& epoch : trainer.run(result).epochs) losses.push_back(epoch.objective.data);
    read_from(parameters);
  }

  // For the first `rows` rows.
  std::vector<T> answer(Answer kind, Index rows) const {
    const Samples<T> samples{features(rows)};
    const Predictor<T> predictor(network_, samples, kind, 0);
    std::vector<T> out(rows * predictor.columns() *
                       (kind == Answer::kJacobian ? case_.sizes[0] : 1));
    Watch watch([] { return false; });
    predictor.run(out.data(), threads_, watch);
    return out;
  }

 private:
  static std::vector<T> rounded(const Values& values) { return {values.begin(), values.end()}; }

  // In the reference's order: each layer's weights, then its intercepts.
  template <class Value>
  std::vector<LayerArrays<Value>> arrays_in(Value* next) const {
    std::vector<LayerArrays<Value>> arrays;
    for (std::size_t l = 0; l + 1 < case_.sizes.size(); ++l) {
      const Index in = case_.sizes[l], out = case_.sizes[l + 1];
      arrays.push_back({next, next + in * out});
      next += (in + 1) * out;
    }
    return arrays;
  }

  void read_from(const std::vector<T>& values) {
    network_.layers.clear();
    for (const LayerArrays<const T>& arrays : arrays_in(values.data())) {
      const Index l = network_.depth();
      network_.layers.push_back({case_.sizes[l], case_.sizes[l + 1], arrays});
    }
  }

  void take_gradient(const Samples<T>& samples) {
    std::vector<T> flat(parameters.size());
    Watch watch([] { return false; });
    gradient(network_, samples, {nullptr, 0, case_.rows}, 0, flat.data(), threads_, watch);
    const auto arrays = split_flat(network_.layers, flat.data());
    for (Index l = 0; l < network_.depth(); ++l) {
      const Layer<T>& layer = network_.layers[l];
      std::copy_n(arrays[l].coef, layer.fan_in * layer.fan_out, back_inserter(first_gradient));
      std::copy_n(arrays[l].intercept, layer.fan_out, back_inserter(first_gradient));
    }
  }

  // Scaled sparse rows store each value as two halves, the second ones in reverse order.
  void store_features(const Values& X) {
    const Index columns = case_.sizes[0];
    const bool halves = case_.sparse && case_.scaled;
    for (Index row = 0; row < case_.rows; ++row) {
      const auto keep = [&](Index j) {
        if (case_.sparse && X[row * columns + j] == 0) return;
        values_.push_back(T(X[row * columns + j] / (1 + halves)));
        columns_.push_back(std::int32_t(j));
      };
      for (Index j = 0; j < columns; ++j) keep(j);
      for (Index j = columns - 1; halves && j >= 0; --j) keep(j);
      starts_.push_back(std::int32_t(values_.size()));
    }
  }

  Features<T> features(Index rows) const {
    Features<T> x{rows, case_.sizes[0], reinterpret_cast<const char*>(values_.data())};
    x.value_stride = sizeof(T);
    x.read = convert<T, T>;
    if (case_.sparse) {
      x.row_starts = reinterpret_cast<const char*>(starts_.data());
      x.column_numbers = reinterpret_cast<const char*>(columns_.data());
      x.read_index = convert<std::int32_t, Index>;
      x.index_size = sizeof(std::int32_t);
      x.entries = starts_[rows];
    } else {
      x.row_stride = x.columns * x.value_stride;
      x.native = true;
    }
    if (case_.scaled) x.scale_by({x_mean_.data(), x_scale_.data()});
    return x;
  }

  const Case& case_;
  int threads_;
  std::vector<T> targets_, x_mean_, x_scale_, y_mean_, y_scale_, values_;
  std::vector<std::int32_t> starts_{0}, columns_;
  Network<T> network_;
};

struct Expected {
  Values first_gradient, parameters, losses, outputs, probabilities, jacobian;
};

// Appends one row's predictions and derivatives, in raw units.
void expect_row(const Case& c, const Problem& problem, Reference& reference, Index row,
                Expected& expected) {
  const Index features = c.sizes[0];
  const double* x = &problem.standard_X[row * features];
  const Values p = reference.predict(x);
  if (c.binary()) expected.probabilities.push_back(1 - p[0]);
  for (std::size_t k = 0; k < p.size(); ++k) {
    expected.outputs.push_back(p[k] * problem.y_scale[k] + problem.y_mean[k]);
    expected.probabilities.push_back(p[k]);
  }
  if (row >= kJacobianRows) return;
  Values d = reference.jacobian(x);
  for (std::size_t i = 0; i < d.size(); ++i) {
    d[i] *= problem.y_scale[i / features] / problem.x_scale[i % features];
    if (c.binary()) expected.jacobian.push_back(-d[i]);
  }
  expected.jacobian.insert(expected.jacobian.end(), d.begin(), d.end());
}

Expected solve(const Case& c, const Problem& problem) {
  Reference reference{c.sizes, c.activation, c.link, problem.parameters};
  Shuffler shuffler(c.rows);
  Expected expected;
  expected.first_gradient = reference.gradient(problem.standard_X, problem.Y, c.rows);
  for (Index epoch = 0; epoch < kEpochs; ++epoch) {
    const std::uint32_t seed =
        shuffler.stream.start_epoch(shuffler.order.data(), c.rows, true, c.dropout > 0);
    expected.losses.push_back(
        reference.train(problem.standard_X, problem.Y, shuffler.order, settings_for(c), seed));
  }
  for (Index row = 0; row < c.rows; ++row) expect_row(c, problem, reference, row, expected);
  expected.parameters = reference.parameters;
  if (c.dropout > 0) {
    expect(std::abs(reference.units_dropped / reference.units_seen - c.dropout) < 0.01,
           c.name + std::string(": the share of dropped units"));
  }
  return expected;
}

template <class T>
void check(const Case& c, const Problem& problem, const Expected& expected, double tolerance) {
  const std::string name = c.name + std::string(sizeof(T) == 4 ? ", float32: " : ", float64: ");
  const Fit<T> fit(c, problem, 1);
  const double moved = distance(problem.parameters, expected.parameters);
  expect(distance(fit.parameters, expected.parameters) < 100 * tolerance * moved, name + "weights");
  expect(fit.losses.size() == kEpochs && distance(fit.losses, expected.losses) < 10 * tolerance,
         name + "losses");
  expect(distance(fit.first_gradient, expected.first_gradient) < 10 * tolerance, name + "gradient");
  // Each of these row counts takes another path or tile shape.
  for (Index rows : {Index{1}, Index{2}, Index{3}, Index{7}, c.rows}) {
    expect(distance(fit.answer(Answer::kOutputs, rows), expected.outputs) < 10 * tolerance,
           name + "predictions for " + std::to_string(rows) + " rows");
  }
  for (Index rows : {Index{1}, Index{3}, kJacobianRows}) {
    expect(distance(fit.answer(Answer::kJacobian, rows), expected.jacobian) < 10 * tolerance,
           name + "the Jacobian of " + std::to_string(rows) + " rows");
  }
  if (c.link != kSquared) {
    std::vector<T> p = fit.answer(Answer::kLogProbabilities, c.rows);
    for (T& value : p) value = std::exp(value);
    expect(distance(p, expected.probabilities) < 10 * tolerance, name + "log probabilities");
  }
  if (!c.threaded) return;
  for (int threads : {2, 3}) {
    const Fit<T> shared(c, problem, threads);
    const auto alike = [&](Answer kind, Index rows) {
      return shared.answer(kind, rows) == fit.answer(kind, rows);
    };
    expect(shared.team_size > 1 && shared.parameters == fit.parameters &&
               shared.losses == fit.losses && shared.first_gradient == fit.first_gradient &&
               alike(Answer::kOutputs, c.rows) && alike(Answer::kJacobian, 3) &&
               alike(Answer::kJacobian, c.rows / 6),
           name + "the same bits on " + std::to_string(threads) + " threads");
  }
}

// Helpers spin, fall asleep, wake and throw, and every share is still done exactly once.
void check_team() {
  constexpr int kRounds = 2000;
  constexpr Work kPlenty = 1e12;
  std::vector<int> visits(97);
  int caught = 0;
  Team team(4, kPlenty);
  for (int round = 0; round < kRounds; ++round) {
    if (round % 20 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
    const auto visit = [&, round](Share share) {
      for (Index i = share.begin(97); i < share.end(97); ++i) ++visits[i];
      if (round % 10 == 0 && share.index == share.count - 1) throw std::runtime_error("share");
    };
    try {
      team.split(kPlenty, visit, 2 + round % 3);
    } catch (const std::runtime_error&) {
      ++caught;
    }
  }
  expect(visits == std::vector<int>(97, kRounds), "team: each share is done once");
  expect(caught == kRounds / 10, "team: each error reaches the caller");
}

}  // namespace
}  // namespace eigenmlp

int main() {
  using namespace eigenmlp;
  std::printf("%d-bit vectors on a processor with %s\n", int(8 * sizeof(Vec<float>)),
              cpu_isas().back().c_str());
  for (const Case& c : kCases) {
    const Problem problem(c);
    const Expected expected = solve(c, problem);
    check<float>(c, problem, expected, 1e-6);
    check<double>(c, problem, expected, 1e-14);
  }
  check_lookups<float>(1e-6);
  check_lookups<double>(1e-14);
  check_team();
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed > 0;
}
