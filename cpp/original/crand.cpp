#include "original/crand.hpp"

#include <stdexcept>

namespace eigenmlp {

CRand::CRand(const std::string& libc, std::uint32_t seed) : is_msvc_(libc == "msvc") {
  if (!is_msvc_ && libc != "glibc") {
    throw std::invalid_argument("libc must be 'msvc' or 'glibc', got '" + libc + "'");
  }
  auto& x = state.words;
  x[0] = seed;
  if (is_msvc_) return;

  // x[i] = 16807 x[i-1] mod (2^31 - 1). glibc reads the seed as a signed number.
  constexpr std::int64_t modulus = 2147483647;
  if (seed == 0) x[0] = 1;
  for (std::size_t i = 1; i < x.size(); ++i) {
    const std::int64_t product = std::int64_t{16807} * static_cast<std::int32_t>(x[i - 1]);
    x[i] = static_cast<std::uint32_t>((product % modulus + modulus) % modulus);
  }
  // x[31..33] repeat x[0..2], which the ring already holds; x[34..343] are thrown away.
  state.oldest = 3;
  for (int i = 34; i < 344; ++i) rand();
}

int CRand::rand() {
  auto& [x, oldest] = state;
  if (is_msvc_) {
    x[0] = 214013u * x[0] + 2531011u;
    return static_cast<int>((x[0] >> 16) & 0x7fff);
  }
  // x[i] = x[i-31] + x[i-3], written over x[i-31].
  const std::uint32_t next = x[oldest] += x[oldest < 3 ? oldest + 28 : oldest - 3];
  oldest = oldest == 30 ? 0 : oldest + 1;
  return static_cast<int>(next >> 1);
}

void CRand::fill(Eigen::Ref<Eigen::MatrixXf> matrix) {
  const float largest = static_cast<float>(rand_max());
  for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
    for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
      matrix(row, column) = -1.0f + 2.0f * static_cast<float>(rand()) / largest;
    }
  }
}

}  // namespace eigenmlp
