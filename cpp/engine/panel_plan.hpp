// The plan for parameters that outweigh the batch. The threads share out each layer by panels of
// columns. Each keeps to its own weights, and activations cross between cores.
#pragma once

#include "plan.hpp"

namespace eigenmlp {

template <class T>
class PanelPlan final : public Plan<T> {
 public:
  PanelPlan(const Task<T>& task, Index batch, Descent<T>& descent, Team& team, Watch& watch)
      : depth_(task.network.depth()),
        input_updates_itself_(task.input.updates_itself),
        descent_(descent),
        team_(team),
        watch_(watch),
        stride_(round_up(descent.largest_block(), kLineValues<T>)),
        gradients_(stride_ * team.size()),
        pass_(task, batch, &team, watch) {}

  LossSum propagate(Rows rows, std::uint32_t dropout_seed) override {
    return pass_.run(rows, dropout_seed);
  }

  void descend(const Update<T>& update, double importance) override {
    Work work = 0;
    Index most = 1;
    for (Index l = 0; l < depth_; ++l) {
      work = std::max(work, pass_.shared_work(l));
      most = std::max<Index>(most, shares(l));
    }
    team_.split(work, [=](Share share) { descend_share(update, importance, share); }, most);
    watch_.stopped_after(work);
  }

 private:
  int shares(Index l) const { return team_.shares(pass_.shared_work(l), pass_.most_shares(l)); }

  // The whole gradient is never stored: each block of it is applied while it is in cache.
  EIGENMLP_FLATTEN void descend_share(const Update<T>& update, double importance, Share share) {
    T* gradient = gradients_.data() + share.index * stride_;
    for (Index l = 0; l < depth_; ++l) {
      // As the layer was shared going forward.
      const Share own{share.index, share.count == 1 ? 1 : shares(l)};
      if (own.index >= own.count) continue;
      descent_.for_each_block(l, own, [&](const ParameterBlock& block) {
        pass_.gradient(l, {block.panel, block.row, block.end, gradient, false}, share);
        l == 0 && input_updates_itself_
            ? descent_.add_squares(
                  block,
                  importance * pass_.input().update(update, descent_.panel_arrays(block, gradient)))
            : descent_.apply(update, block, {gradient}, importance);
      });
    }
  }

  Index depth_;
  bool input_updates_itself_;
  Descent<T>& descent_;
  Team& team_;
  Watch& watch_;
  Index stride_;
  Buffer<T> gradients_;  // a block for each thread
  LossPass<T> pass_;
};

}  // namespace eigenmlp
