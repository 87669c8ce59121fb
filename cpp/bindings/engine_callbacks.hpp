// The engine's calls back into Python: signals, hooks and the count of threads.
#pragma once

#include <optional>

#include "engine/watch.hpp"
#include "engine_arrays.hpp"
#include "gil.hpp"

namespace eigenmlp {

// Runs Python code from inside the engine, and keeps what it raises for later.
class Callbacks {
 public:
  // Returns f's own answer to "stop?", or true if it raised.
  template <class F>
  bool call(F f) {
    const SubnormalScope keep(SubnormalScope::kKeep);
    return error || ReleasedGil::reacquired([&] {
             try {
               if (PyErr_CheckSignals() != 0) throw py::error_already_set();
               return f();
             } catch (const py::error_already_set& raised) {
               error = raised;
               return true;
             }
           });
  }

  std::optional<py::error_already_set> error;
};

// Counting the usable cores takes longer than a small call does, so only large ones ask.
inline int thread_count(Work work, const py::handle& count_threads, const py::handle& n_jobs) {
  if (work < 2 * tuning::kWorthAThread) return 1;
  return std::max(1, count_threads(n_jobs).cast<int>());
}

// Calls f(watch), which a signal stops, and then raises what the signal's handler raised.
template <class F>
void run_interruptibly(Work work, F f) {
  Callbacks callbacks;
  Watch watch([&] { return callbacks.call([] { return false; }); });
  {
    std::optional<ReleasedGil> release;
    if (work > tuning::kWorthReleasingTheGil) release.emplace();
    f(watch);
  }
  if (callbacks.error) throw *callbacks.error;
}

}  // namespace eigenmlp
