// The epoch loop: row order, learning-rate schedules, stopping, and keeping the best weights.
#pragma once

#include <optional>

#include "divergence.hpp"
#include "step.hpp"
#include "validation.hpp"

namespace eigenmlp {

enum class Schedule { kConstant, kInverseScaling, kAdaptive, kCosine };
// What must keep improving. With the last two, the best epoch's weights are the result.
enum class Monitor { kTrainingLoss, kValidationScore, kValidationLoss };
enum class Stop { kEpochs, kNoProgress, kTime, kAsked, kInterrupted, kNotFinite };

struct TrainSettings {
  OptimizerSettings optimizer;
  Index epochs = 1, batch = 1;
  bool shuffle = false;
  double dropout = 0;
  Schedule schedule = Schedule::kConstant;
  double rate = 0, power_t = 0;
  double cosine_start = 0, cosine_epochs = 1;  // where on the curve this call starts; its length
  Monitor monitor = Monitor::kTrainingLoss;
  double tolerance = 0, patience = INFINITY;
  double seconds = INFINITY;
  DivergenceSettings divergence;
};

// What carries over from one call to the next, beside the weights and moments.
struct Progress {
  double steps = 0, rows_seen = 0;
  double stale_epochs = 0;
  double best = INFINITY;  // lower is better, so a score is negated
  double rate_factor = 1;  // of the adaptive schedule
};

struct Epoch {
  Objective objective;  // means over the rows
  Scores validation;
};

struct Outcome {
  std::vector<Epoch> epochs;
  Index epochs_begun = 0;
  Stop stop = Stop::kEpochs;
  double excess = 0;  // excess_loss of the last weights
  bool kept = true;   // false if training diverged; the caller's arrays then hold no result
};

template <class T>
struct TrainData {
  Samples<T> samples;
  RowNumber* order = nullptr;  // the training rows, shuffled in place; null for all, in order
  Index count = 0;
  RandomStream random;
  Samples<T> validation;
  Rows validation_rows{nullptr, 0, 0};
  // Optional, where the best epoch's weights are the result: training goes on from these, and
  // leaves the last epoch's in them.
  std::vector<Layer<T>> latest;
};

struct Hooks {
  std::function<bool(Index epochs_done)> poll;  // a few dozen times a second; true interrupts
  std::function<bool(const Epoch&)> on_epoch;   // optional; true stops
  bool on_epoch_reads_weights = false;
};

template <class T>
class Trainer {
 public:
  static Work work(const Network<T>& network, const TrainData<T>& data,
                   const TrainSettings& settings) {
    const Work steps = Work(settings.epochs) * Work(ceil_div(data.count, settings.batch));
    return steps * Stepper<T>::work(network, data.samples.features, settings.batch);
  }

  // `moments` holds one list of layers for each of the solver's moments.
  Trainer(Network<T> network, std::vector<std::vector<Layer<T>>> moments, const TrainData<T>& data,
          const TrainSettings& settings, Progress& progress, const Hooks& hooks, int threads)
      : network_(std::move(network)),
        moments_(std::move(moments)),
        data_(data),
        settings_(settings),
        progress_(progress),
        hooks_(hooks),
        watch_([this] { return poll(); }),
        team_(threads, work(network_, data, settings)) {
    network_.starts = packed_starts(network_.layers);
    // The odd gap keeps a weight and its moments out of one cache set.
    stride_ = network_.starts.back() + 5 * kLineValues<T>;
    memory_ = Buffer<T>(stride_ * (1 + moments_.size() + keeps_best()));
    network_.packed = memory_.data();
    pack(network_.layers, network_.packed, team_);
    if (progress.steps == 0) {
      clear_moments();
    } else {
      for (std::size_t i = 0; i < moments_.size(); ++i) pack(moments_[i], moment(i), team_);
    }
  }

  Outcome run() {
    const SubnormalScope flush(SubnormalScope::kFlush);
    Stepper<T> stepper(network_, data_.samples, settings_.optimizer,
                       {moment(0), moment(moments_.size() - 1)}, settings_.batch,
                       T(settings_.dropout), team_, watch_);
    if (data_.validation_rows.count > 0) {
      validator_.emplace(network_, data_.validation, data_.validation_rows, team_, calm_);
    }
    // Weights that are trained already have to be beaten.
    if (keeps_best() && progress_.rows_seen > 0) {
      note_progress({{}, validator_->score()});
      pack(data_.latest, network_.packed, team_);
    }
    while (Index(outcome_.epochs.size()) < settings_.epochs && run_epoch(stepper)) {
    }
    if (stepped_) finish();
    return std::move(outcome_);
  }

 private:
  bool keeps_best() const { return settings_.monitor != Monitor::kTrainingLoss; }
  T* moment(std::size_t i) const { return memory_.data() + (1 + i) * stride_; }
  T* best_weights() const { return moment(moments_.size()); }
  Rows training_rows() const { return {data_.order, 0, data_.count}; }

  void clear_moments() {
    const Index size = best_weights() - moment(0);
    team_.split(Work(size / kLanes<T>), [=](Share share) {
      std::fill(moment(0) + share.begin(size), moment(0) + share.end(size), T(0));
    });
  }

  bool out_of_time() const {
    return settings_.seconds < INFINITY &&
           std::chrono::duration<double>(Clock::now() - begun_).count() >= settings_.seconds;
  }

  // Ends the call for this reason; returns false for "do not go on".
  bool stop(Stop reason) {
    if (outcome_.stop == Stop::kEpochs) outcome_.stop = reason;
    return false;
  }

  bool poll() {
    if (hooks_.poll(Index(outcome_.epochs.size()))) outcome_.stop = Stop::kInterrupted;
    // The time budget waits for a first step, so that there is a loss to report.
    if (stepped_ && out_of_time()) stop(Stop::kTime);
    return outcome_.stop != Stop::kEpochs;
  }

  // `epochs` counts from the start of this call, and includes the part of one.
  double rate(double epochs) const {
    switch (settings_.schedule) {
      case Schedule::kInverseScaling:
        return settings_.rate / std::pow(progress_.rows_seen + 1, settings_.power_t);
      case Schedule::kAdaptive:
        return settings_.rate * progress_.rate_factor;
      case Schedule::kCosine: {
        const double angle = EIGEN_PI * (settings_.cosine_start + epochs) / settings_.cosine_epochs;
        return settings_.rate * (1 + std::cos(angle)) / 2;
      }
      case Schedule::kConstant:
        break;
    }
    return settings_.rate;
  }

  bool run_epoch(Stepper<T>& stepper) {
    const std::uint32_t dropout_seed =
        RandomStream(data_.random)
            .start_epoch(data_.order, data_.count, settings_.shuffle, settings_.dropout > 0);
    ++outcome_.epochs_begun;
    Index first = 0, trained = 0;
    for (; first < data_.count && !watch_.stopped(); first += settings_.batch) {
      const Rows rows = training_rows().part(first, std::min(first + settings_.batch, data_.count));
      const double epochs = double(outcome_.epochs.size()) + double(first) / double(data_.count);
      if (!stepper.step(rows, rate(epochs), progress_.steps + 1, dropout_seed)) continue;
      ++progress_.steps;
      trained += rows.count;
      stepped_ = true;
    }
    if (outcome_.stop == Stop::kInterrupted || (watch_.stopped() && trained == 0)) return false;
    if (trained == 0) throw std::invalid_argument("the weights of the training rows sum to zero");

    progress_.rows_seen += double(std::min(first, data_.count));
    Epoch epoch{stepper.take_objective(), validator_ ? validator_->score() : Scores{}};
    if (outcome_.stop == Stop::kInterrupted) return false;
    epoch.objective.data /= double(trained);
    epoch.objective.penalty /= double(trained);
    outcome_.epochs.push_back(epoch);
    note_progress(epoch);
    if (!std::isfinite(epoch.objective.data + epoch.objective.penalty)) {
      return stop(Stop::kNotFinite);
    }
    const bool stale = progress_.stale_epochs > settings_.patience;
    const bool slows_down = stale && settings_.schedule == Schedule::kAdaptive && rate(0) > 1e-6;
    if (slows_down) {
      progress_.rate_factor /= 5;
      progress_.stale_epochs = 0;
    }
    if (hooks_.on_epoch) {
      if (hooks_.on_epoch_reads_weights) write_back();
      if (hooks_.on_epoch(epoch)) return stop(Stop::kAsked);
    }
    if (stale && !slows_down) return stop(Stop::kNoProgress);
    return watch_.stopped() || out_of_time() ? stop(Stop::kTime) : true;
  }

  void note_progress(const Epoch& epoch) {
    const double value = settings_.monitor == Monitor::kValidationScore ? -epoch.validation.score
                         : keeps_best() ? epoch.validation.loss
                                        : epoch.objective.data + epoch.objective.penalty;
    const bool enough = value <= progress_.best - settings_.tolerance;
    progress_.stale_epochs = enough ? 0 : progress_.stale_epochs + 1;
    if (!(value < progress_.best)) return;
    progress_.best = value;
    if (keeps_best()) std::copy_n(network_.packed, network_.starts.back(), best_weights());
  }

  double excess(double recent_loss) const {
    const double penalty_rate = settings_.optimizer.alpha / 2 / double(settings_.batch);
    // Only rows that were trained on are known to be sound.
    const Rows rows = training_rows().part(0, settings_.batch);
    return excess_loss(network_, data_.samples, rows, settings_.divergence, penalty_rate,
                       recent_loss);
  }

  void finish() {
    if (settings_.optimizer.solver == Solver::kGradient)
      return unpack(moment(0), moments_[0], team_);
    const double recent_loss = outcome_.epochs.empty() ? 0 : outcome_.epochs.back().objective.data;
    outcome_.excess = outcome_.stop == Stop::kNotFinite ? NAN : excess(recent_loss);
    const bool sound = outcome_.kept = outcome_.excess <= settings_.divergence.limit;
    if (sound) unpack(network_.packed, data_.latest, team_);
    if (keeps_best() && progress_.best < INFINITY) {
      network_.packed = best_weights();
      outcome_.kept = sound || excess(0) <= settings_.divergence.limit;
    }
    if (!outcome_.kept) return;
    if (!sound) {  // training will go on from the best weights, without the moments that ran away
      unpack(network_.packed, data_.latest, team_);
      clear_moments();
      progress_.steps = 0;
    }
    write_back();
  }

  void write_back() {
    unpack(network_.packed, network_.layers, team_);
    for (std::size_t i = 0; i < moments_.size(); ++i) unpack(moment(i), moments_[i], team_);
  }

  Network<T> network_;
  std::vector<std::vector<Layer<T>>> moments_;
  const TrainData<T>& data_;
  const TrainSettings& settings_;
  Progress& progress_;
  const Hooks& hooks_;
  const Clock::time_point begun_ = Clock::now();
  Watch watch_;
  // For scoring, which the time budget must not cut short.
  Watch calm_{[this] { return poll() && outcome_.stop == Stop::kInterrupted; }};
  Buffer<T> memory_;  // the packed weights, each moment, and the best weights
  Index stride_ = 0;
  Team team_;
  std::optional<Validator<T>> validator_;
  bool stepped_ = false;
  Outcome outcome_;
};

}  // namespace eigenmlp
