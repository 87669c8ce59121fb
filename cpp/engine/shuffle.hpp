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

  explicit RandomStream(std::uint32_t* state) : words_(state), position_(state[kWords]) {}

  // All that an epoch draws: its row order, then the seed of its dropout, which is returned.
  std::uint32_t start_epoch(RowNumber* rows, Index count, bool shuffles, bool drops) {
    if (shuffles) shuffle(rows, count);
    if (!drops) return 0;
    if (position_ >= kWords) refill();
    return temper(words_[position_++]);
  }

 private:
  // From the last place down, swaps place i with a place j ≤ i, drawn by masking and rejection.
  void shuffle(RowNumber* rows, Index count) {
    std::uint32_t draws[kWords];
    for (std::uint32_t i = count > 0 ? std::uint32_t(count - 1) : 0; i > 0;) {
      if (position_ >= kWords) refill();
      const std::uint32_t mask = ~0u >> __builtin_clz(i), floor = mask >> 1;
      // Each draw moves i by at most one, so the mask holds for all of these.
      const std::uint32_t batch = std::min<std::uint32_t>(kWords - position_, i - floor);
      const std::uint32_t* words = words_ + position_;
      for (std::uint32_t k = 0; k < batch; ++k) draws[k] = temper(words[k]) & mask;
      position_ += batch;
      // Rejection is unpredictable, so it is done without a branch, and apart from the swaps.
      std::uint32_t kept = 0;
      for (std::uint32_t k = 0; k < batch; ++k) {
        const std::uint32_t j = draws[kept] = draws[k];
        kept += std::uint64_t{j} + kept <= i;
      }
      for (std::uint32_t k = 0; k < kept; ++k) std::swap(rows[i--], rows[draws[k]]);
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
    const auto twist = [](std::uint32_t high, std::uint32_t low, std::uint32_t far) {
      const std::uint32_t joined = (high & 0x80000000u) | (low & 0x7fffffffu);
      return far ^ (joined >> 1) ^ (-(joined & 1) & 0x9908b0dfu);
    };
    Index i = 0;
    for (; i < kWords - kShift; ++i) w[i] = twist(w[i], w[i + 1], w[i + kShift]);
    for (; i < kWords - 1; ++i) w[i] = twist(w[i], w[i + 1], w[i + kShift - kWords]);
    w[i] = twist(w[i], w[0], w[kShift - 1]);
    position_ = 0;
  }

  std::uint32_t* words_;
  std::uint32_t& position_;
};

}  // namespace eigenmlp
