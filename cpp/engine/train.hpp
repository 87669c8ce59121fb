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

  bool keeps_best() const { return monitor != Monitor::kTrainingLoss; }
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
  RandomStream random{nullptr};
  Samples<T> validation{};
  Rows validation_rows{nullptr, 0, 0};
  const T* moments[2] = {};  // flat, to start from; not read before a first step
  // Optional and flat, where the best epoch's weights are the result: training goes on from these.
  const T* latest = nullptr;
};

template <class T>
struct Hooks {
  std::function<bool(Index epochs_done)> poll;  // a few dozen times a second; true interrupts
  std::function<bool(const Epoch&, const PackedState<T>&)> on_epoch{};  // optional; true stops
};

template <class T>
class Trainer {
 public:
  static Work work(const Network<T>& network, const TrainData<T>& data,
                   const TrainSettings& settings) {
    const Work steps = Work(settings.epochs) * Work(ceil_div(data.count, settings.batch));
    return steps * Task<T>{network, data.samples, Purpose::kTrain}.work(settings.batch);
  }

  Trainer(Network<T> network, const TrainData<T>& data, const TrainSettings& settings,
          Progress& progress, const Hooks<T>& hooks, int threads)
      : network_(std::move(network)),
        data_(data),
        settings_(settings),
        progress_(progress),
        hooks_(hooks),
        watch_([this] { return poll(); }),
        team_(threads, work(network_, data, settings)),
        state_(network_, settings.optimizer.solver, keeps_best(), team_) {
    progress.steps == 0 ? state_.clear_moments() : state_.read_moments(data.moments);
  }

  // Writes to nothing of the caller's but `result`, the progress, the row order and the stream.
  Outcome run(const StateArrays<T>& result) {
    const SubnormalScope flush(SubnormalScope::kFlush);
    const Progress start = progress_;
    if (data_.validation_rows.count > 0) {
      validator_.emplace(network_, data_.validation, data_.validation_rows, team_, calm_);
    }
    if (keeps_best()) {
      if (progress_.best < INFINITY) state_.keep_as_best();
      // Weights that are trained already have to be beaten.
      if (progress_.rows_seen > 0) note_progress({{}, validator_->score()});
      if (data_.latest) state_.read_flat(data_.latest, state_.weights());
    }
    run_epochs();
    if (stepped_) {
      finish(result);
    } else {
      progress_ = start;
      if (keeps_best()) state_.write_flat(state_.weights(), result.latest);
      state_.read_own_weights();
      state_.write(result);
    }
    return std::move(outcome_);
  }

 private:
  bool keeps_best() const { return settings_.keeps_best(); }
  Rows training_rows() const { return {data_.order, 0, data_.count}; }

  void run_epochs() {
    const Task<T> task{network_, data_.samples, Purpose::kTrain, T(settings_.dropout)};
    Stepper<T> stepper(task, state_, settings_.optimizer, settings_.batch, team_, watch_);
    while (Index(outcome_.epochs.size()) < settings_.epochs && run_epoch(stepper)) {
    }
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
      const Rows rows = training_rows().from(first, settings_.batch);
      const double epochs = double(outcome_.epochs.size()) + double(first) / double(data_.count);
      if (!stepper.step(rows, rate(epochs), progress_.steps + 1, dropout_seed)) continue;
      ++progress_.steps;
      trained += rows.count;
      stepped_ = true;
    }
    if (outcome_.stop == Stop::kInterrupted || (watch_.stopped() && trained == 0)) return false;
    if (trained == 0) throw WeightlessRows("training");

    progress_.rows_seen += double(std::min(first, data_.count));
    Epoch epoch{stepper.take_objective(trained), validator_ ? validator_->score() : Scores{}};
    if (outcome_.stop == Stop::kInterrupted) return false;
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
    if (hooks_.on_epoch && hooks_.on_epoch(epoch, state_)) return stop(Stop::kAsked);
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
    if (keeps_best()) state_.keep_as_best();
  }

  double excess(double recent_loss) const {
    const double penalty_rate = settings_.optimizer.alpha / 2 / double(settings_.batch);
    // Only rows that were trained on are known to be sound.
    const Rows rows = training_rows().from(0, settings_.batch);
    return excess_loss(network_, data_.samples, rows, settings_.divergence, penalty_rate,
                       recent_loss);
  }

  void finish(const StateArrays<T>& result) {
    const double recent_loss = outcome_.epochs.empty() ? 0 : outcome_.epochs.back().objective.data;
    outcome_.excess = outcome_.stop == Stop::kNotFinite ? NAN : excess(recent_loss);
    const bool sound = outcome_.kept = outcome_.excess <= settings_.divergence.limit;
    if (keeps_best() && progress_.best < INFINITY) {
      network_.packed = state_.best();
      outcome_.kept = sound || excess(0) <= settings_.divergence.limit;
    }
    if (!outcome_.kept) return;
    if (!sound) {  // training will go on from the best weights, without the moments that ran away
      state_.clear_moments();
      progress_.steps = 0;
    }
    if (keeps_best()) state_.write_flat(sound ? state_.weights() : state_.best(), result.latest);
    state_.write(result);
  }

  Network<T> network_;
  const TrainData<T>& data_;
  const TrainSettings& settings_;
  Progress& progress_;
  const Hooks<T>& hooks_;
  const Clock::time_point begun_ = Clock::now();
  Watch watch_;
  // For scoring, which the time budget must not cut short.
  Watch calm_{[this] { return poll() && outcome_.stop == Stop::kInterrupted; }};
  Team team_;
  PackedState<T> state_;
  std::optional<Validator<T>> validator_;
  bool stepped_ = false;
  Outcome outcome_;
};

}  // namespace eigenmlp
