/* One core's multiply-add peak, in float32 GFLOP/s: independent sums that never leave registers. */
#include <stdio.h>
#include <time.h>

#if defined(__AVX512F__)
#define BYTES 64
#elif defined(__AVX__)
#define BYTES 32
#else
#define BYTES 16
#endif
#if defined(__aarch64__)
#define SUMS 24
#else
#define SUMS 12
#endif
#define ROUNDS 10000000

typedef float Vector __attribute__((vector_size(BYTES)));

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(void) {
  volatile float half = 0.5f;
  double best = 1e9;
  for (int attempt = 0; attempt < 10; ++attempt) {
    Vector sums[SUMS], factor = half - (Vector){0};
    for (int i = 0; i < SUMS; ++i) sums[i] = factor * (float)i;
    const double begun = now();
    for (long round = 0; round < ROUNDS; ++round) {
#pragma GCC unroll 24
      for (int i = 0; i < SUMS; ++i) sums[i] = sums[i] * factor + factor;
    }
    for (int i = 0; i < SUMS; ++i) half = sums[i][0] / 2;
    const double seconds = now() - begun;
    best = seconds < best ? seconds : best;
  }
  printf("%f\n", 2.0 * ROUNDS * SUMS * (BYTES / 4) / best / 1e9);
  return 0;
}
