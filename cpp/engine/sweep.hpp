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
        block_rows_(std::min(rows.count, task.block_rows())),
        shards_(std::min(ceil_div(rows.count, block_rows_), tuning::kMostSweepShards)),
        passes_(task, std::min<Index>(shards_, team.size()), block_rows_,
                shards_ == 1 ? &team : nullptr, watch) {}

  // One thread takes a shard's blocks in order, so each shard can keep its own sums.
  Index shards() const { return shards_; }

  // Calls f(pass, rows, shard) for each block, until the call is stopped.
  template <class F>
  void run(F f) {
    std::atomic<Index> next{0};
    const auto take_shards = [&](Share share) {
      P& pass = passes_.of(share);
      for (Index s; (s = next++) < shards_;) {
        const Rows shard = rows_.cut(s, shards_);
        for (Index first = 0; first < shard.count; first += block_rows_) {
          if (watch_.stopped()) return;
          f(pass, shard.from(first, block_rows_), s);
        }
      }
    };
    team_.split(work_, take_shards, shards_);
  }

 private:
  Rows rows_;
  Team& team_;
  const Watch& watch_;
  Work work_;
  Index block_rows_, shards_;
  Passes<T, P> passes_;
};

}  // namespace eigenmlp
