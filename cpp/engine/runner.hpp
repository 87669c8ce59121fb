// Runs the jobs of one pass: shares them among threads, and notices when the call is stopped.
#pragma once

#include "watch.hpp"

namespace eigenmlp {

// What a thread has for its share of one layer's product.
template <class T>
struct Worker {
  Share share;
  T* scratch;
  Watch* watch;  // null in a layer that is over too soon to need it

  bool stopped_after(Index work) const { return watch && watch->stopped_after(Work(work)); }
};

class Runner {
 public:
  // A null team means the calling thread alone.
  Runner(Team* team, Watch& watch) : team_(team), watch_(watch) {}

  int threads() const { return team_ ? team_->size() : 1; }
  bool stopped() const { return watch_.stopped(); }
  Watch* watch_inside(Work work) const { return work > tuning::kLongLayerWork ? &watch_ : nullptr; }

  template <class Job>
  void split(Work work, const Job& job, Index most_shares = kAnyShares) {
    team_ ? team_->split(work, job, most_shares) : job(Share{});
  }

  // Reports the calling thread's work, small amounts together, and says whether to stop.
  bool stopped_after(Work work) {
    if ((unreported_ += work) < tuning::kWorkBetweenReports) return stopped();
    return watch_.stopped_after(std::exchange(unreported_, 0));
  }

 private:
  Team* team_;
  Watch& watch_;
  Work unreported_ = 0;
};

}  // namespace eigenmlp
