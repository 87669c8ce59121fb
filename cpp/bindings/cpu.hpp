// Which of the engine's modules this machine can run.
#pragma once

#include <string>
#include <vector>

namespace eigenmlp {

// Narrowest first, out of "baseline", "avx2" (AVX2, FMA) and "avx512" (F, DQ, VL, BW).
std::vector<std::string> cpu_isas();

}  // namespace eigenmlp
