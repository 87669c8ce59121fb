// Every number that was chosen for speed. Each is marked with where it comes from:
//   registers  the count of vector registers
//   L1, L2     a core's own caches, taken to hold 32 KB and 512 KB
//   system     the operating system's pages and time slices
//   measured   timings on x86-64 processors with AVX2 and AVX-512; no formula gives it
//   estimate   a rough count of instructions
//   limit      a bound on memory or on waiting
// Costs and the numbers marked "rounding" decide how sums are grouped, so a change to one changes
// the last bits of results.
#pragma once

#include <algorithm>
#include <chrono>

#include "simd.hpp"

namespace eigenmlp {

// A cost, counted in vector multiply-adds. A core does some six thousand in a microsecond.
using Work = double;

namespace tuning {

using std::chrono::microseconds;
using std::chrono::milliseconds;

// ---- Tiles and panels

// registers: the usual width in vectors. With six rows, its sums take three quarters of them.
constexpr Index kPanelVectors = kVectorRegisters / 8;
// registers: a layer's last panel may be this wide, to save a thin one after it.
constexpr Index kWidestPanel = kVectorRegisters == 16 ? 3 : 5;
// registers: one row's sums take half of them.
constexpr Index kOneRowPanelVectors = kVectorRegisters / 2;
// estimate: so many independent sums keep two multiply-add units busy, at four cycles each.
constexpr Index kSumsInFlight = 8;
// registers: the height of a tile, and the widest panel for a product of so few rows.
constexpr Index tile_rows(Index vectors) {
  if (vectors > kWidestPanel) return kSumsInFlight / vectors;
  return std::min<Index>(8, kVectorRegisters * 4 / 5 / vectors);
}
// registers: a last tile may be so high. A gradient has one row more than a round number.
constexpr Index last_tile_rows(Index vectors) {
  return tile_rows(vectors) + (vectors == 1 && kVectorRegisters == 32 ? 2 : 0);
}
constexpr Index widest_panel(Index rows) {
  return rows <= 2 ? kSumsInFlight / rows : rows <= 4 ? kWidestPanel : kPanelVectors;
}
// registers: a multiple of the heights that tiles of up to four vectors have.
constexpr Index kWholeTiles = 24;

// ---- Blocks

// L1, rounding: the terms of a long sum taken at once. With AVX2, that much of a panel is 16 KB.
constexpr Index kBlockDepth = 256;
// L1, rounding: the rows of a gradient that are worked out, and applied while still in cache.
constexpr Index kGradientBlockRows = 120;
// L2, rounding: half of it, for a block of samples with all their activations.
constexpr Index kSampleBlockBytes = 256 << 10;
// measured, rounding: the samples in a block, and how far their activations should outweigh the
// parameters to pay for fetching those.
constexpr Index kFewestBlockSamples = 48, kMostBlockSamples = 240, kActivationsPerParameter = 2;
// limit, rounding: a block of very wide samples shrinks to this size, or to one tile's rows.
constexpr Index kLargestSampleBlockBytes = 16 << 20, kFewestWideSamples = 6;
// L1: the rows that are packed or unpacked at once.
constexpr Index copy_block_rows(Index columns) { return columns <= 64 ? 256 : 8; }
// measured: weights read in place are read down their columns. In a layer past this size, short
// blocks keep that near to the order in memory.
constexpr Index kLargeLayerBytes = 128 << 10, kInPlaceBlockDepth = 32;

// ---- Which product to use

// measured: from this many rows on, copying a block of unpacked weights side by side pays.
constexpr Index kRowsWorthACopy = 16;
// measured, rounding: from this many rows on, so does transposing them for the backward pass.
constexpr Index kRowsWorthATranspose = 4;
// measured, limit: so many blocks of rows pay for packing all weights at the start, up to this
// size.
constexpr Index kBlocksWorthPacking = 12, kLargestPackedCopyBytes = 16 << 20;
// measured: so many points of Shapley's walks pay for both, and stay in cache.
constexpr Index kWalkBlockPoints = 192;
// measured: listing a row's values one by one costs as much as reading six vectors for each.
constexpr bool listing_pays(Index zeros, Index inputs, Index output_vectors) {
  return zeros * std::max(output_vectors, kSumsInFlight) > 6 * inputs;
}
// measured: so many columns of weights are transposed faster as whole squares than one by one.
constexpr Index kColumnsWorthASquare = 4;
// measured, rounding: fewer rows go through one tile in less time than those squares take.
constexpr Index kRowsWorthDots = 9;
// measured, rounding: each dot product ends in a sum across the lanes.
constexpr bool dots_pay(Index inputs, Index input_vectors, Index outputs) {
  return outputs * (input_vectors + 5) + 12 < inputs;
}
// measured, rounding: for a gradient of so many vectors as it lies, and so many if transposed.
constexpr bool transposing_pays(Index plain, Index transposed, Index depth) {
  return depth * (plain - std::max(kSumsInFlight, transposed) * 9 / 8) > 6 * plain + 200;
}

// ---- Costs of one vector, all estimates

constexpr Work kSparseProductWork = 4;  // each multiply-add loads its own weights
constexpr Work kFusedFinishWork = 2, kSmoothFinishWork = 20, kLinkWork = 30;
constexpr Work kGatherWork = 8, kTransposeWork = 8, kPackWork = 4, kUpdateWork = 20;
constexpr Work kFetchesPerUpdate = 3;   // reading a layer's weights costs a third of updating them
constexpr Work kUpdatesPerSumming = 4;  // summing shards waits for other cores' gradients
constexpr Index kRowsPerFetch = 4;      // reading all the weights costs as much as this many rows

// ---- Shards

// measured, rounding: the fewest rows in each of two shards, and in each of more.
constexpr Index kFewestRowsInHalves = 16, kFewestShardRows = 128;
// measured, rounding: a shard's activations must be this large beside the parameters.
constexpr bool shard_outweighs(Index rows, Index balanced_rows) {
  return 5 * rows >= 2 * balanced_rows;
}
// limit, rounding: each shard of a step has a whole gradient, and each of a sweep has its sums.
constexpr Index kMostStepShards = 64, kMostShardedValues = 1 << 23, kMostSweepShards = 256;

// ---- Threads

// measured: starting a thread takes tens of microseconds, and handing it a share up to one.
constexpr Work kWorthAThread = 8e5;
constexpr Work kWorthAShare = 1.5e4;  // rounding
// estimate: what each thread, and each share, costs the caller, who sees to them one after another.
// With n of them a job takes work / n + n·cost, which is least at n = √(work / cost).
constexpr Work kThreadCost = 2e5, kShareCost = 1.5e3;
// estimate: so many rows take about as long as fetching their weights from another core.
constexpr Index kFewestRowsInAShare = 32;
// measured: a layer of one panel is shared by rows, so weights and activations both cross cores.
// It needs this many times the work.
constexpr Work kOnePanelReluctance = 8;
// measured: how long a helper spins for a job before it sleeps, and the caller for a helper.
constexpr microseconds kHelperSpin{300}, kCallerSpin{50};
// system: threads that lose this much time waiting for each other are competing for cores. The
// caller then works alone for a pause, which grows while that goes on.
constexpr microseconds kPatience{2'000}, kFirstPause{8'000}, kLongestPause{512'000};
constexpr int kPauseGrowth = 4;
// system: a job that outlasts several time slices loses nothing by being shared.
constexpr Work kAlwaysShared = 6e7;

// ---- Stopping, all limits

constexpr milliseconds kPollPeriod{25}, kLongestPollPeriod{100};
constexpr int kPeriodPerPollTime = 20;  // so polls take a twentieth of the time, if they can
constexpr Work kWorkBetweenReports = 1e5, kWorkBetweenLooks = 1e6;
constexpr Work kLongLayerWork = 1e7;  // past this, a layer can be stopped halfway
// Getting the GIL back can take longer than a call of less.
constexpr Work kWorthReleasingTheGil = 1e5;

// ---- Memory

// system: a buffer of half a huge page or more asks for huge pages.
constexpr std::size_t kHugePageBytes = 2 << 20;
// L1: an odd number of cache lines between a weight and its moments keeps them out of one set.
constexpr Index kGapLines = 5;
// L2: half of it. Shuffled rows of a larger X are asked for ahead of time.
constexpr Index kCachedFeatureBytes = 256 << 10;
// measured: how many rows ahead, and how many lines of each.
constexpr Index rows_ahead(Index columns) { return std::clamp<Index>(1024 / columns, 1, 16); }
constexpr Index kLinesAhead = 64;
// measured: a next block of rows up to this size is fetched during the tiles of this one, so many
// lines with each. A larger one would push the weights out of the cache. Shuffled rows gain
// nothing.
constexpr Index kLargestLookaheadBytes = 128 << 10, kLinesWithATile = 16;
// measured: rows of sparse X, and the weights that they name, are asked for so many rows ahead.
constexpr Index kScatteredRowsAhead = 8;

}  // namespace tuning
}  // namespace eigenmlp
