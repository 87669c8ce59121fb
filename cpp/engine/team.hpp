// Threads that live for one call and share out short jobs with the calling thread.
#pragma once

#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

#include "cuts.hpp"

namespace eigenmlp {

using Clock = std::chrono::steady_clock;

// A sum on a cache line of its own, since its neighbours belong to other threads.
template <class Sum>
struct alignas(2 * kCacheLine) Apart {
  Sum sum{};
};

constexpr Index kAnyShares = 1 << 20;

class Team {
 public:
  // `total` is the cost of the whole call. The threads start when a job first needs them.
  Team(int threads, Work total)
      : size_(fit(total, tuning::kWorthAThread, tuning::kThreadCost, threads)) {}
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  ~Team() {
    for (int i = 0; i < started_; ++i) {
      helpers_[i].state = kQuit;
      rouse(helpers_[i]);
    }
    for (int i = 0; i < started_; ++i) helpers_[i].thread.join();
  }

  int size() const { return size_; }
  int shares(Work work, Index most) const {
    return size_ == 1 ? 1
                      : fit(work, tuning::kWorthAShare, tuning::kShareCost,
                            int(std::min<Index>(size_, most)));
  }

  // Calls job(share) for each share of the job, in parallel, and returns when all are done.
  // The number of shares varies from call to call, so it must not affect the result.
  template <class Job>
  void split(Work work, const Job& job, Index most_shares = kAnyShares) {
    const int count = shares(work, most_shares);
    if (count == 1) return job(Share{});
    static_assert(sizeof job <= kLargestJob && std::is_trivially_copyable_v<Job>);
    run(count, work, &job, sizeof job,
        [](const void* f, Share share) { (*static_cast<const Job*>(f))(share); });
  }

 private:
  using Microseconds = std::chrono::microseconds;
  using Call = void (*)(const void*, Share);
  static constexpr std::size_t kLargestJob = 104;
  enum State { kIdle, kPosted, kTaken, kQuit };

  struct alignas(2 * kCacheLine) Helper {
    std::atomic<State> state{kIdle};
    Call call = nullptr;
    Share share;
    alignas(8) char job[kLargestJob];  // a copy, so that it crosses cores with the state
    alignas(2 * kCacheLine) std::atomic<bool> asleep{false};
    std::atomic<Clock::time_point> idle_since{};
    std::exception_ptr error;
    std::mutex mutex;
    std::condition_variable wake;
    std::thread thread;
  };

  // Into how many parts to cut the work, if each is to have `least` of it and adds `cost`.
  static int fit(Work work, Work least, Work cost, int most) {
    if (work < 2 * least) return 1;
    return int(std::clamp<Work>(std::min(work / least, std::sqrt(work / cost)), 1, most));
  }

  static void rouse(Helper& helper) {
    std::lock_guard<std::mutex>{helper.mutex};
    helper.wake.notify_one();
  }

  static bool take(Helper& helper) {
    State posted = kPosted;
    return helper.state == kPosted && helper.state.compare_exchange_strong(posted, kTaken);
  }

  static void perform(Helper& helper) {
    try {
      helper.call(helper.job, helper.share);
    } catch (...) {
      helper.error = std::current_exception();
    }
    helper.state.store(kIdle, std::memory_order_release);
  }

  // Spins until ready() holds or the time is up, and says which.
  template <class Ready>
  static bool spin(Microseconds limit, Ready ready) {
    for (Clock::time_point deadline{};;) {
      for (int i = 0; i < 64; ++i, spin_pause()) {
        if (ready()) return true;
      }
      const Clock::time_point now = Clock::now();
      if (deadline == Clock::time_point{}) deadline = now + limit;
      if (now > deadline) return false;
    }
  }

  static void serve(Helper& helper) {
    const SubnormalScope flush(SubnormalScope::kFlush);
    const auto called = [&] {
      const State state = helper.state;
      return state == kPosted || state == kQuit;
    };
    while (helper.state != kQuit) {
      if (!spin(tuning::kHelperSpin, called)) {
        std::unique_lock<std::mutex> lock(helper.mutex);
        helper.idle_since = Clock::now() - tuning::kHelperSpin;
        helper.asleep = true;
        helper.wake.wait(lock, called);
        helper.asleep = false;
      }
      if (take(helper)) perform(helper);
    }
  }

  // Where the system refuses a thread, its shares are never taken and so fall to the caller.
  void start(int count) {
    if (!helpers_) helpers_.reset(new Helper[size_ - 1]);
    try {
      for (; started_ < count && !refused_; ++started_) {
        helpers_[started_].thread = std::thread(serve, std::ref(helpers_[started_]));
      }
    } catch (const std::system_error&) {
      refused_ = true;
    }
  }

  void run(int count, Work work, const void* job, std::size_t job_size, Call call) {
    const Clock::time_point begun = Clock::now();
    if (begun < alone_until_ && work < tuning::kAlwaysShared) return call(job, Share{});
    start(count - 1);
    for (int i = 1; i < count; ++i) {
      Helper& helper = helpers_[i - 1];
      helper.call = call;
      std::memcpy(helper.job, job, job_size);
      helper.share = {i, count};
      // No fence: a helper that dozes off just now misses this share, which the caller then does.
      helper.state.store(kPosted, std::memory_order_release);
      if (helper.asleep.load(std::memory_order_relaxed)) rouse(helper);
    }
    std::exception_ptr error;
    try {
      call(job, {0, count});
    } catch (...) {
      error = std::current_exception();
    }
    Clock::duration delay{};
    for (int i = 1; i < count; ++i) {
      delay += join(helpers_[i - 1], begun);
      std::exception_ptr& own = helpers_[i - 1].error;
      if (own && !error) error = own;  // an earlier share names an earlier row
      if (own) own = nullptr;
    }
    if (delay > Clock::duration{}) note_delay(begun, delay);
    if (error) std::rethrow_exception(error);
  }

  // Sees a helper's share done. Returns how long one of the two threads waited for the other,
  // beyond what an uneven split explains.
  static Clock::duration join(Helper& helper, Clock::time_point begun) {
    const auto done = [&] { return helper.state.load(std::memory_order_acquire) == kIdle; };
    const bool absent = take(helper);
    Clock::time_point first_done;
    if (absent || !spin(tuning::kCallerSpin, done)) {
      first_done = Clock::now();
      if (absent) perform(helper);
      while (!done()) std::this_thread::yield();
    } else if (helper.asleep) {
      first_done = helper.idle_since;
    }
    if (first_done < begun) return {};
    return std::max((Clock::now() - first_done) - (first_done - begun) / 2, Clock::duration{});
  }

  // Threads that keep waiting for each other are competing for cores with something else. Then the
  // caller does better alone, and tries its helpers again after a pause that grows each time.
  void note_delay(Clock::time_point begun, Clock::duration delay) {
    const Clock::time_point now = Clock::now();
    const Clock::duration forgiven = (begun - last_delay_) / 4;
    lost_ = std::max(lost_ - forgiven, Clock::duration{}) + delay;
    last_delay_ = now;
    if (lost_ < tuning::kPatience) return;
    const bool again = now - alone_until_ < tuning::kFirstPause + 4 * lost_;
    pause_ = again ? std::min(tuning::kPauseGrowth * pause_, tuning::kLongestPause)
                   : tuning::kFirstPause;
    alone_until_ = now + pause_;
    lost_ = {};
  }

  int size_, started_ = 0;
  bool refused_ = false;
  std::unique_ptr<Helper[]> helpers_;
  Clock::time_point alone_until_{}, last_delay_{};
  Clock::duration lost_{};
  Microseconds pause_ = tuning::kFirstPause;
};

}  // namespace eigenmlp
