// Lets a long call be stopped from outside, at almost no cost to a short one.
#pragma once

#include <functional>

#include "team.hpp"

namespace eigenmlp {

class Watch {
 public:
  // `poll` runs on the calling thread a few dozen times a second, and returns true to stop.
  explicit Watch(std::function<bool()> poll) : poll_(std::move(poll)) {}

  bool stopped() const { return stopped_.load(std::memory_order_relaxed); }

  // Reports work done, from any thread, and says whether to stop.
  bool stopped_after(Work work) {
    if (std::this_thread::get_id() == caller_ && (unpolled_ += work) > tuning::kWorkBetweenLooks)
      look();
    return stopped();
  }

 private:
  EIGENMLP_FLATTEN void look() {
    unpolled_ = 0;
    const Clock::time_point now = Clock::now();
    if (due_ == Clock::time_point{}) due_ = now + tuning::kPollPeriod;
    if (now < due_ || stopped()) return;
    if (poll_()) stopped_ = true;
    // A poll can wait milliseconds for a busy Python thread; then it comes less often.
    const Clock::time_point after = Clock::now();
    due_ = after + std::clamp<Clock::duration>(tuning::kPeriodPerPollTime * (after - now),
                                               tuning::kPollPeriod, tuning::kLongestPollPeriod);
  }

  const std::function<bool()> poll_;
  const std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<bool> stopped_{false};
  alignas(kCacheLine) Work unpolled_ = 0;  // away from what the helpers read
  Clock::time_point due_{};
};

}  // namespace eigenmlp
