// The C library's rand(), as two libraries implement it, on any platform and with no global state.
#pragma once

#include <Eigen/Core>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace eigenmlp {

class CRand {
 public:
  // msvc uses the first word only. glibc keeps its last 31 values in a ring.
  struct State {
    std::array<std::uint32_t, 31> words{};
    std::size_t oldest = 0;
  };

  // `libc` is "msvc" or "glibc"; anything else throws std::invalid_argument.
  CRand(const std::string& libc, std::uint32_t seed);

  int rand();
  int rand_max() const { return is_msvc_ ? 32767 : 2147483647; }

  // What Eigen's Random() would put there: values in [-1, 1], column by column.
  void fill(Eigen::Ref<Eigen::MatrixXf> matrix);

  State state;

 private:
  bool is_msvc_;
};

}  // namespace eigenmlp
