// Takes many rows through a network a block at a time, on all threads.
#pragma once

#include "pass.hpp"

namespace eigenmlp {

template <class T, class P = Pass<T>>
class Sweep {
 public:
  // With only one block, the threads share out its layers instead.
  Sweep(const Task<T>& task, Rows rows, Team& team, Watch& watch)
      : rows_(rows),
        team_(team),
        watch_(watch),
        work_(task.work(rows.count)),
        block_rows_(even_rows(rows.count, task.block_rows())),
        blocks_(ceil_div(rows.count, block_rows_)),
        shards_(std::min(blocks_, tuning::kMostSweepShards)),
        passes_(task, std::min<Index>(shards_, team.size()), block_rows_,
                shards_ == 1 ? &team : nullptr, watch) {}

  // One thread takes a shard's blocks in order, so each shard can keep its own sums.
  Index shards() const { return shards_; }

  // Calls f(pass, rows, shard) for each block, until the call is stopped.
  template <class F>
  void run(F f) {
    if (shards_ == 1) return void(f(passes_.of({}), rows_, 0));
    std::atomic<bool> is_taken[tuning::kMostSweepShards] = {};
    const auto take_shards = [&](Share share) {
      P& pass = passes_.of(share);
      const auto take = [&](Index s) {
        if (is_taken[s].exchange(true)) return;
        for (Index b = blocks_ * s / shards_; b < blocks_ * (s + 1) / shards_; ++b) {
          if (!watch_.stopped()) f(pass, rows_.from(b * block_rows_, block_rows_), s);
        }
      };
      // A thread reads on through a run of its own, and then helps the others from their far ends.
      const Index begin = share.begin(shards_), end = share.end(shards_);
      for (Index s = begin; s < end; ++s) take(s);
      for (Index s = begin + shards_ - 1; s >= end; --s) take(s % shards_);
    };
    team_.split(work_, take_shards, shards_);
  }

 private:
  static Index even_rows(Index count, Index most) {
    if (count <= most) return count;
    return std::min(most, padded<T>(ceil_div(count, ceil_div(count, most))));
  }

  Rows rows_;
  Team& team_;
  const Watch& watch_;
  Work work_;
  Index block_rows_, blocks_, shards_;
  Passes<T, P> passes_;
};

}  // namespace eigenmlp
