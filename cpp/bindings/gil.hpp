// Giving up the GIL for a long call, and taking it back.
//
// When the interpreter exits, Python before 3.14 ends any daemon thread that asks for the GIL, by
// unwinding its stack. Through C++ destructors that aborts the process, so such a thread is parked.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <exception>
#include <thread>
#include <utility>

namespace eigenmlp {

class ReleasedGil {
 public:
  ReleasedGil() { release(); }
  ~ReleasedGil() { restore(); }
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

  // Calls f with the GIL, on the thread that made the call from Python.
  template <class F>
  static bool reacquired(F f) {
    struct Retaken {
      const bool released = state_ != nullptr;
      Retaken() { released ? restore() : void(); }
      ~Retaken() { released ? release() : void(); }
    } const retaken;
    return park_if_ended(f);
  }

 private:
  template <class F>
  PYBIND11_NOINLINE static bool park_if_ended(F f) {
    struct Guard {
      bool returned = false;
      const int exceptions = std::uncaught_exceptions();
      ~Guard() {
        while (!returned && std::uncaught_exceptions() == exceptions) {
          std::this_thread::sleep_for(std::chrono::hours(1));
        }
      }
    } guard;
    const bool result = f();
    guard.returned = true;
    return result;
  }

  static void release() { state_ = PyEval_SaveThread(); }
  static void restore() {
    park_if_ended([] { return PyEval_RestoreThread(std::exchange(state_, nullptr)), true; });
  }

  static inline thread_local PyThreadState* state_ = nullptr;
};

}  // namespace eigenmlp
