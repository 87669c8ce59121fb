// NumPy's legacy random stream (MT19937) and its shuffle, so that rows come in scikit-learn's
// order.
#pragma once

#include <algorithm>
#include <utility>

#include "simd.hpp"

namespace eigenmlp {

using RowNumber = std::uint32_t;

// Works in place on the caller's state: 624 words, then the position among them.
class RandomStream {
 public:
  static constexpr Index kWords = 624, kStateSize = kWords + 1;

  explicit RandomStream(std::uint32_t* state = nullptr) : words_(state) {}

  // All that an epoch draws: its row order, then the seed of its dropout, which is returned.
  std::uint32_t start_epoch(RowNumber* rows, Index count, bool shuffles, bool drops) {
    if (shuffles) shuffle(rows, count);
    return drops ? next() : 0;
  }

  void seed(std::uint32_t value) {
    for (std::uint32_t i = 0; i < kWords; ++i) {
      words_[i] = value;
      value = 1812433253u * (value ^ (value >> 30)) + i + 1;
    }
    position() = kWords;
  }

  // Uniform on ±bound, each from 27 and 26 bits of two words.
  template <class T>
  void fill_uniform(T* out, Index count, double bound) {
    const auto uniform = [bound](std::uint32_t high, std::uint32_t low) {
      const double unit = std::int32_t(high >> 5) * 0x1p-27 + std::int32_t(low >> 6) * 0x1p-53;
      return T(-bound + 2 * bound * unit);
    };
    for (const T* end = out + count; out < end;) {
      const std::uint32_t high = next();  // this pair may straddle a refill
      *out++ = uniform(high, next());
      const Index pairs = std::min((kWords - position()) / 2, end - out);
      const std::uint32_t* words = words_ + position();
      for (Index i = 0; i < pairs; ++i) {
        out[i] = uniform(temper(words[2 * i]), temper(words[2 * i + 1]));
      }
      out += pairs;
      position() += 2 * pairs;
    }
  }

 private:
  std::uint32_t& position() { return words_[kWords]; }

  std::uint32_t next() {
    if (position() >= kWords) refill();
    return temper(words_[position()++]);
  }

  // Calls f on each value, reading a few ahead so that no load waits behind f's stores.
  template <class F>
  static EIGENMLP_INLINE void for_each(const std::uint32_t* values, std::uint32_t count, F f) {
    for (; count >= 6; count -= 6, values += 6) {
      const std::uint32_t a = values[0], b = values[1], c = values[2];
      const std::uint32_t d = values[3], e = values[4], g = values[5];
      f(a), f(b), f(c), f(d), f(e), f(g);
    }
    for (; count > 0; --count) f(*values++);
  }

  // From the last place down, swaps place i with a place j ≤ i, drawn by masking and rejection.
  void shuffle(RowNumber* rows, Index count) {
    std::uint32_t draws[kWords];
    for (std::uint32_t i = count > 0 ? std::uint32_t(count - 1) : 0; i > 0;) {
      if (position() >= kWords) refill();
      const std::uint32_t mask = ~0u >> __builtin_clz(i), floor = mask >> 1;
      // Each draw moves i by at most one, so the mask holds for all of these.
      const std::uint32_t batch = std::min<std::uint32_t>(kWords - position(), i - floor);
      const std::uint32_t* words = words_ + position();
      for (std::uint32_t k = 0; k < batch; ++k) draws[k] = temper(words[k]) & mask;
      position() += batch;
      // Rejection is unpredictable, so it is done without a branch, and apart from the swaps.
      const std::uint64_t top = std::uint64_t{i} + 1;
      std::uint64_t bound = top;
      for_each(draws, batch, [&](std::uint64_t j) {
        draws[top - bound] = std::uint32_t(j);
        bound -= j < bound;
      });
      for_each(draws, std::uint32_t(top - bound), [&](Index j) { std::swap(rows[i--], rows[j]); });
    }
  }

  static std::uint32_t temper(std::uint32_t word) {
    word ^= word >> 11;
    word ^= (word << 7) & 0x9d2c5680u;
    word ^= (word << 15) & 0xefc60000u;
    return word ^ (word >> 18);
  }

  void refill() {
    constexpr Index kShift = 397;
    std::uint32_t* w = words_;
    const auto twist = [](std::uint32_t high, std::uint32_t low, std::uint32_t ahead) {
      const std::uint32_t joined = (high & 0x80000000u) | (low & 0x7fffffffu);
      return ahead ^ (joined >> 1) ^ (-(joined & 1) & 0x9908b0dfu);
    };
    Index i = 0;
    for (; i < kWords - kShift; ++i) w[i] = twist(w[i], w[i + 1], w[i + kShift]);
    for (; i < kWords - 1; ++i) w[i] = twist(w[i], w[i + 1], w[i + kShift - kWords]);
    w[i] = twist(w[i], w[0], w[kShift - 1]);
    position() = 0;
  }

  std::uint32_t* words_;
};

}  // namespace eigenmlp
