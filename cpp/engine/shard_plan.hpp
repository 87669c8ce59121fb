// The plan for a batch that outweighs the parameters. It is cut into shards of rows. Each thread
// takes whole shards through all layers, and only gradients and weights cross between cores.
#pragma once

#include "plan.hpp"

namespace eigenmlp {

template <class T>
class ShardPlan final : public Plan<T> {
 public:
  // How many shards a batch is worth: a power of two, and 1 if this plan does not suit it.
  static Index count_shards(const Task<T>& task, Index batch) {
    const auto pays = [&](Index shards, Index fewest_rows) {
      const Index rows = batch / shards;
      return rows >= fewest_rows && tuning::shard_outweighs(rows, task.balanced_rows()) &&
             task.row_work() * Work(rows) >= 2 * tuning::kWorthAShare;
    };
    if (task.input.updates_itself || !pays(2, tuning::kFewestRowsInHalves)) return 1;
    Index shards = 2;
    while (shards < tuning::kMostStepShards && pays(2 * shards, tuning::kFewestShardRows) &&
           shards * task.network.starts.back() < tuning::kMostShardedValues) {
      shards *= 2;
    }
    return shards;
  }

  ShardPlan(const Task<T>& task, Index shards, Descent<T>& descent, Team& team, Watch& watch)
      : depth_(task.network.depth()),
        descent_(descent),
        team_(team),
        watch_(watch),
        row_work_(task.row_work()),
        summing_work_(tuning::kUpdatesPerSumming * task.update_work()),
        block_rows_(task.block_rows()),
        stride_(task.network.starts.back()),
        gradients_(stride_ * shards),
        losses_(shards),
        passes_(task, std::min<Index>(shards, team.size()), block_rows_, nullptr, watch) {}

  LossSum propagate(Rows rows, std::uint32_t dropout_seed) override {
    // An epoch's last batch may be too short for them all.
    const Index shards = std::min(Index(losses_.size()), vectors_for<T>(rows.count));
    if (shards != shards_) shards_ = shards;  // spares the other threads' copy of its cache line
    const auto run_shards = [=](Share share) {
      for (Index s = share.begin(shards); s < share.end(shards); ++s) {
        losses_[s].sum = accumulate(passes_.of(share), rows.cut(s, shards), dropout_seed,
                                    gradients_.data() + s * stride_);
      }
    };
    team_.split(row_work_ * Work(rows.count), run_shards, shards);
    LossSum total;
    for (Index s = 0; s < shards; ++s) total += losses_[s].sum;
    return total;
  }

  void descend(const Update<T>& update, double importance) override {
    // Any other thread would have to fetch gradients, and lose its weights to the next batch.
    team_.split(
        summing_work_, [=](Share share) { descend_share(update, importance, share); },
        Index(losses_.size()));
    watch_.stopped_after(summing_work_);
  }

 private:
  // Sums one shard's gradient, a block of rows at a time.
  LossSum accumulate(LossPass<T>& pass, Rows rows, std::uint32_t dropout_seed, T* gradient) {
    const Index size = even_block_rows(rows.count, block_rows_);
    LossSum sum;
    for (Index first = 0; first < rows.count; first += size) {
      sum += pass.run(rows.from(first, size), dropout_seed);
      if (watch_.stopped()) break;
      for (Index l = 0; l < depth_; ++l) {
        descent_.for_each_block(l, {}, [&](const ParameterBlock& block) {
          if (pass.stopped_after(Work((block.end - block.row) * block.panel.vectors * size)))
            return;
          pass.gradient(l, {block.panel, block.row, block.end, gradient + block.offset, first > 0},
                        {});
        });
      }
    }
    return sum;
  }

  EIGENMLP_FLATTEN void descend_share(const Update<T>& update, double importance, Share share) {
    for (Index l = 0; l < depth_; ++l) {
      descent_.for_each_block(l, share, [&](const ParameterBlock& block) {
        descent_.apply(update, block, {gradients_.data() + block.offset, shards_, stride_},
                       importance);
      });
    }
  }

  Index depth_;
  Descent<T>& descent_;
  Team& team_;
  Watch& watch_;
  Work row_work_, summing_work_;
  Index block_rows_, stride_;
  Index shards_ = 0;     // of the batch in hand
  Buffer<T> gradients_;  // a whole one for each shard
  std::vector<Apart<LossSum>> losses_;
  Passes<T, LossPass<T>> passes_;
};

}  // namespace eigenmlp
