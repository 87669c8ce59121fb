// Trains and predicts with the engine alone and compares with reference.hpp. It needs no Python,
// so it also runs under emulators and ThreadSanitizer.
#include <cstdio>
#include <random>

#include "bindings/cpu.hpp"
#include "reference.hpp"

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
};

constexpr auto kRelu = Activation::kRelu, kTanh = Activation::kTanh, kGelu = Activation::kGelu;
constexpr auto kSoftmax = Link::kSoftmax, kLogistic = Link::kLogistic, kSquared = Link::kIdentity;
constexpr auto kAdam = Solver::kAdam, kSgd = Solver::kSgd;
constexpr Index kEpochs = 2;

const Case kCases[] = {
    {"one unit", {1, 1, 1}, kTanh, kSquared, kSgd, 9, 1},
    {"no hidden layer", {7, 3}, kRelu, kSoftmax, kAdam, 41, 13},
    {"small and odd", {5, 17, 9, 3}, kRelu, kSoftmax, kAdam, 101, 23},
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
};

int passed = 0, failed = 0;

void expect(bool holds, const std::string& what) {
  ++(holds ? passed : failed);
  if (!holds) std::printf("FAILED: %s\n", what.c_str());
}

// The largest difference, or NaN if there is one.
template <class T>
double distance(const std::vector<T>& got, const Values& wanted) {
  double largest = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double difference = std::abs(got[i] - wanted.at(i));
    if (std::isnan(difference)) return NAN;
    largest = std::max(largest, difference);
  }
  return largest;
}

// Random data and starting weights, all exact in float.
struct Problem {
  Values X, Y, parameters;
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
  Values losses;
  int team_size;

  Fit(const Case& c, const Problem& problem, int threads)
      : parameters(problem.parameters.begin(), problem.parameters.end()),
        case_(c),
        threads_(threads),
        targets_(problem.Y.begin(), problem.Y.end()) {
    for (std::size_t i = 0; i < problem.X.size(); ++i) {
      if (!c.sparse || problem.X[i] != 0) {
        values_.push_back(T(problem.X[i]));
        columns_.push_back(std::int32_t(i % c.sizes[0]));
      }
      if ((i + 1) % c.sizes[0] == 0) starts_.push_back(std::int32_t(values_.size()));
    }
    network_.layers = layers_over(parameters);
    network_.activation = c.activation;
    network_.head = {c.link, c.sizes.back(), 0, c.link == kSquared ? Loss::kSquared : Loss::kLog};

    Shuffler shuffler(c.rows);
    TrainData<T> data{{features(c.rows)}, shuffler.order.data(), c.rows, shuffler.stream};
    if (c.link == kSoftmax) data.samples.labels = problem.labels.data();
    if (c.link != kSoftmax) data.samples.targets = targets_.data();
    data.validation = data.samples;
    data.validation_rows = {nullptr, 0, c.rows};
    std::vector<std::vector<T>> memory(moment_count(c.solver), parameters);
    std::vector<std::vector<Layer<T>>> moments;
    for (std::vector<T>& flat : memory) moments.push_back(layers_over(flat));
    const TrainSettings settings = settings_for(c);
    const Hooks hooks{[](Index) { return false; }};
    Progress progress;
    team_size = Team(threads, Trainer<T>::work(network_, data, settings)).size();
    Trainer<T> trainer(network_, moments, data, settings, progress, hooks, threads);
    for (const Epoch& epoch : trainer.run().epochs) losses.push_back(epoch.objective.data);
  }

  // For the first `rows` rows.
  std::vector<T> outputs(Index rows) const {
    std::vector<T> out(rows * case_.sizes.back());
    Watch watch([] { return false; });
    predict(network_, features(rows), Answer::kOutputs, 0, out.data(), threads_, watch);
    return out;
  }

 private:
  std::vector<Layer<T>> layers_over(std::vector<T>& flat) const {
    std::vector<Layer<T>> layers;
    T* next = flat.data();
    for (std::size_t l = 0; l + 1 < case_.sizes.size(); ++l) {
      const Index in = case_.sizes[l], out = case_.sizes[l + 1];
      layers.push_back({in, out, next, next + in * out});
      next += (in + 1) * out;
    }
    return layers;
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
    return x;
  }

  const Case& case_;
  int threads_;
  std::vector<T> targets_, values_;
  std::vector<std::int32_t> starts_{0}, columns_;
  Network<T> network_;
};

struct Expected {
  Values parameters, losses, outputs;
};

Expected solve(const Case& c, const Problem& problem) {
  Reference reference{c.sizes, c.activation, c.link, problem.parameters};
  Shuffler shuffler(c.rows);
  Expected expected;
  for (Index epoch = 0; epoch < kEpochs; ++epoch) {
    const std::uint32_t seed =
        shuffler.stream.start_epoch(shuffler.order.data(), c.rows, true, c.dropout > 0);
    expected.losses.push_back(
        reference.train(problem.X, problem.Y, shuffler.order, settings_for(c), seed));
  }
  for (Index row = 0; row < c.rows; ++row) {
    for (double p : reference.predict(&problem.X[row * c.sizes[0]])) expected.outputs.push_back(p);
  }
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
  // Each of these row counts takes another path or tile shape.
  for (Index rows : {Index{1}, Index{2}, Index{3}, Index{7}, c.rows}) {
    expect(distance(fit.outputs(rows), expected.outputs) < 10 * tolerance,
           name + "predictions for " + std::to_string(rows) + " rows");
  }
  if (!c.threaded) return;
  for (int threads : {2, 3}) {
    const Fit<T> shared(c, problem, threads);
    expect(shared.team_size > 1 && shared.parameters == fit.parameters &&
               shared.losses == fit.losses && shared.outputs(c.rows) == fit.outputs(c.rows),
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
  check_team();
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed > 0;
}
