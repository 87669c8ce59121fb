#include "cpu.hpp"

#if defined(_WIN32) && defined(_M_X64)
#include <intrin.h>

// A bit for each set of registers that the system saves.
#if defined(__GNUC__) || defined(__clang__)
static unsigned saved_registers() {  // Their _xgetbv needs a compiler flag.
  unsigned low, high;
  asm volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}
#else
static unsigned saved_registers() { return unsigned(_xgetbv(0)); }
#endif
#endif

namespace eigenmlp {

std::vector<std::string> cpu_isas() {
  bool avx2 = false, avx512 = false;
#if defined(_WIN32) && defined(_M_X64)
  const auto has = [](auto word, unsigned bits) { return (word & bits) == bits; };
  int leaf0[4], leaf1[4], leaf7[4];
  __cpuid(leaf0, 0);
  __cpuid(leaf1, 1);
  __cpuidex(leaf7, 7, 0);
  if (leaf0[0] >= 7 && has(leaf1[2], 1u << 12 | 1u << 27 | 1u << 28)) {  // FMA, OSXSAVE, AVX
    const unsigned saved_by_os = saved_registers();
    avx2 = has(saved_by_os, 0x06) && has(leaf7[1], 1u << 5);
    avx512 = has(saved_by_os, 0xe6) && has(leaf7[1], 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31);
  }
#elif defined(__x86_64__)
  // These also check that the operating system saves the wide registers.
  avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
#endif
  std::vector<std::string> isas{"baseline"};
  if (avx2) isas.push_back("avx2");
  if (avx2 && avx512) isas.push_back("avx512");
  return isas;
}

}  // namespace eigenmlp
