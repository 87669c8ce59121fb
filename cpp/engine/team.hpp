// Threads that live for one call and share out short jobs with the calling thread.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

#include "panels.hpp"

namespace eigenmlp {

using Clock = std::chrono::steady_clock;

// A cost, counted in vector multiply-adds. A core does some six thousand in a microsecond.
using Work = double;

class Team {
 public:
  // Starting a thread takes tens of microseconds, and handing it a share a fraction of one.
  static constexpr Work kWorthAThread = 8e5, kWorthAShare = 6e3;

  // `total` is the cost of the whole call. The threads start when a job first needs them.
  Team(int threads, Work total) : size_(fit(total / kWorthAThread, threads)) {}
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  ~Team() {
    for (int i = 0; i < started_; ++i) post(helpers_[i], kQuit);
    for (int i = 0; i < started_; ++i) helpers_[i].thread.join();
  }

  int size() const { return size_; }

  // Calls job(share) for each share of the job, in parallel, and returns when all are done.
  // The number of shares varies from call to call, so it must not affect the result.
  template <class Job>
  void split(Work work, const Job& job, Index most_shares = 1 << 20) {
    const int count = size_ == 1 ? 1 : fit(std::min<Work>(work / kWorthAShare, most_shares), size_);
    if (count == 1) return job(Share{});
    run(count, &job, [](const void* f, Share share) { (*static_cast<const Job*>(f))(share); });
  }

 private:
  using Microseconds = std::chrono::microseconds;
  using Call = void (*)(const void*, Share);
  enum State { kIdle, kPosted, kTaken, kQuit };

  struct alignas(2 * kCacheLine) Helper {
    std::atomic<State> state{kIdle};
    std::atomic<bool> asleep{false};
    Call call = nullptr;
    const void* job = nullptr;
    Share share;
    std::exception_ptr error;
    std::mutex mutex;
    std::condition_variable wake;
    std::thread thread;
  };

  static int fit(Work wanted, int most) { return int(std::clamp<Work>(wanted, 1, most)); }

  static void post(Helper& helper, State state) {
    helper.state = state;
    if (helper.asleep) {
      std::lock_guard<std::mutex>{helper.mutex};
      helper.wake.notify_one();
    }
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
      if (!spin(Microseconds(300), called)) {
        std::unique_lock<std::mutex> lock(helper.mutex);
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

  void run(int count, const void* job, Call call) {
    const Clock::time_point begun = Clock::now();
    if (begun < alone_until_) return call(job, Share{});
    start(count - 1);
    for (int i = 1; i < count; ++i) {
      Helper& helper = helpers_[i - 1];
      helper.call = call;
      helper.job = job;
      helper.share = {i, count};
      post(helper, kPosted);
    }
    std::exception_ptr error;
    try {
      call(job, {0, count});
    } catch (...) {
      error = std::current_exception();
    }
    Clock::time_point own_done{};
    for (int i = 1; i < count; ++i) {
      Helper& helper = helpers_[i - 1];
      const auto done = [&] { return helper.state.load(std::memory_order_acquire) == kIdle; };
      const bool absent = take(helper);
      if (absent || !spin(Microseconds(50), done)) {
        if (own_done == Clock::time_point{}) own_done = Clock::now();
        if (absent) perform(helper);
        while (!done()) std::this_thread::yield();
      }
      if (helper.error) error = std::exchange(helper.error, nullptr);
    }
    if (own_done != Clock::time_point{}) note_delay(begun, own_done);
    if (error) std::rethrow_exception(error);
  }

  // Helpers that keep arriving late are waiting for a core that something else holds. Then the
  // caller does better alone, and tries them again after a pause that doubles each time.
  void note_delay(Clock::time_point begun, Clock::time_point own_done) {
    const Clock::time_point now = Clock::now();
    const Clock::duration delay = (now - own_done) - (own_done - begun) / 2;
    const Clock::duration forgiven = (begun - last_delay_) / 4;
    lost_ = std::max(lost_ - forgiven, Clock::duration{}) + std::max(delay, Clock::duration{});
    last_delay_ = now;
    if (lost_ < Microseconds(2000)) return;
    const bool again = now - alone_until_ < Microseconds(50'000) + 2 * (now - begun);
    pause_ = again ? std::min(2 * pause_, Microseconds(512'000)) : Microseconds(4'000);
    alone_until_ = now + pause_;
    lost_ = {};
  }

  int size_, started_ = 0;
  bool refused_ = false;
  std::unique_ptr<Helper[]> helpers_;
  Clock::time_point alone_until_{}, last_delay_{};
  Clock::duration lost_{};
  Microseconds pause_{4'000};
};

}  // namespace eigenmlp
