// One training step: the gradient of a batch and the update, shared among threads.
//
// The shapes alone, never the thread count, decide how sums are grouped:
// - Where a batch outweighs the parameters, it is cut into shards of rows. Each thread takes whole
//   shards through all layers, and only their gradients cross between cores.
// - Otherwise the threads share out each layer by columns, and each keeps to its own weights.
#pragma once

#include "optimizer.hpp"
#include "pass.hpp"

namespace eigenmlp {

// The two parts of what training minimises.
struct Objective {
  double data = 0, penalty = 0;
};

template <class T>
class Stepper {
 public:
  // The cost of one step.
  static Work work(const Network<T>& network, const Features<T>& x, Index rows) {
    return 3 * network.row_work(x) * Work(rows) + update_work(network);
  }

  // `moments` are laid out like the network's packed parameters.
  Stepper(const Network<T>& network, const Samples<T>& samples, const OptimizerSettings& settings,
          T* const (&moments)[2], Index batch, T dropout, Team& team, Watch& watch)
      : network_(network),
        samples_(samples),
        settings_(settings),
        moments_{moments[0], moments[1]},
        dropout_(dropout),
        team_(team),
        watch_(watch),
        row_work_(network.row_work(samples.features)),
        update_work_(update_work(network)),
        shards_(plan_shards(batch)),
        chunk_(shards_ == 1 ? batch : network.chunk_rows(samples.features)),
        passes_(std::min<Index>(shards_, team.size())),
        sums_(shards_) {
    Index largest = 0, count = 0;
    for (Index l = 0; l < network.depth(); ++l) {
      const Layer<T>& layer = network.layers[l];
      const Index rows = 1 + layer.fan_in;
      const Index height = l == 0 && samples.features.sparse() ? rows : even_size(rows, kBlockRows);
      bands_.push_back({height, ceil_div(rows, height), count});
      count += bands_.back().count * ceil_div(vectors_for<T>(layer.fan_out), kPanelVectors);
      largest = std::max(largest, height * std::min(kWidestPanel, vectors_for<T>(layer.fan_out)));
    }
    penalties_.resize(count);
    gradient_stride_ =
        shards_ == 1 ? round_up(largest * kLanes<T>, kLineValues<T>) : network.starts.back();
    gradients_ = Buffer<T>(gradient_stride_ * (shards_ == 1 ? team.size() : shards_));
  }

  // Takes step number `step` and returns true, unless the call was stopped or the rows weigh
  // nothing.
  bool step(Rows rows, double rate, double step, std::uint32_t dropout_seed) {
    const Index shards = std::min(shards_, ceil_div(rows.count, kLanes<T>));
    if (shards_ == 1) {
      sums_[0].sum = propagate(pass(0), rows, dropout_seed);
    } else {
      const auto run_shards = [=](Share share) {
        for (Index s = share.begin(shards); s < share.end(shards); ++s) {
          const Share shard{int(s), int(shards)};
          const Rows own = rows.part(shard.begin(rows.count), shard.end(rows.count));
          sums_[s].sum = accumulate(pass(share.index), own, dropout_seed, s);
        }
      };
      team_.split(3 * row_work_ * Work(rows.count), run_shards, shards);
    }
    LossSum total;
    for (Index s = 0; s < shards; ++s) total += sums_[s].sum;
    if (watch_.stopped() || total.weight == 0) return false;

    const double importance = double(rows.count) / total.weight;
    data_loss_ += total.loss * importance / network_.head.loss_divisor();
    const Update<T> update(settings_, rate, step, total.weight);
    // Summing shards is mostly waiting for other cores' gradients, which threads do side by side.
    Work work = shards_ == 1 ? 0 : 4 * update_work_;
    for (Index l = 0; shards_ == 1 && l < network_.depth(); ++l) {
      work = std::max(work, passes_[0]->shared_work(l));
    }
    team_.split(work, [=](Share share) { descend(update, shards, importance, share); });
    watch_.stopped_after(work);
    return true;
  }

  // The mean objective of the `rows` rows since the last call, each taken before its update.
  Objective take_objective(Index rows) {
    Objective sum{std::exchange(data_loss_, 0)};
    for (auto& squares : penalties_) sum.penalty += std::exchange(squares.sum, 0);
    sum.penalty = settings_.alpha > 0 ? sum.penalty * settings_.alpha / 2 : 0;
    return {sum.data / double(rows), sum.penalty / double(rows)};
  }

 private:
  // The gradient is worked out and applied in blocks of a panel's width and at most this height.
  static constexpr Index kBlockRows = 120;

  struct Bands {
    Index height, count;
    Index first_penalty;
  };
  // A sum on a cache line of its own, since its neighbours belong to other threads.
  template <class Sum>
  struct alignas(2 * kCacheLine) Apart {
    Sum sum{};
  };

  // Cuts `total` into as few pieces of at most `most` as will do, alike and of whole tiles.
  static Index even_size(Index total, Index most) {
    if (total <= most) return total;
    return std::min(most, round_up(ceil_div(total, ceil_div(total, most)), 24));
  }

  static Work update_work(const Network<T>& network) {
    Work work = 0;
    for (Index l = 0; l < network.depth(); ++l) work += network.update_work(l);
    return work;
  }

  Index plan_shards(Index batch) const {
    const Index parameters = network_.starts.back();
    const Index balance = network_.balanced_rows(samples_.features);
    const auto pays = [&](Index shards, Index least_rows) {
      const Index rows = batch / shards;
      return rows >= least_rows && 5 * rows >= 2 * balance &&
             3 * row_work_ * Work(rows) >= 2 * Team::kWorthAShare;
    };
    Index shards = pays(2, 16) ? 2 : 1;
    while (shards > 1 && shards < 64 && pays(2 * shards, 128) && shards * parameters < 1 << 23) {
      shards *= 2;
    }
    return shards;
  }

  // Built on first use, by the thread that will use it.
  Pass<T>& pass(int index) {
    if (!passes_[index]) {
      passes_[index] = std::make_unique<Pass<T>>(network_, samples_, Pass<T>::kTrain, chunk_,
                                                 shards_ == 1 ? &team_ : nullptr, watch_, dropout_);
    }
    return *passes_[index];
  }

  LossSum propagate(Pass<T>& pass, Rows rows, std::uint32_t dropout_seed) {
    pass.forward(rows, network_.depth(), dropout_seed);
    const LossSum sum = pass.loss();
    pass.backward();
    return sum;
  }

  // Calls f(layer, band, panel, row, end, offset) on one share of the blocks of packed parameters.
  template <class F>
  EIGENMLP_INLINE void for_each_block(Share whole, F f) const {
    for (Index l = 0; l < network_.depth(); ++l) {
      const Layer<T>& layer = network_.layers[l];
      const Bands bands = bands_[l];
      Share share = whole;
      if (shards_ == 1 && share.count > 1) share.count = team_.shares(passes_[0]->shared_work(l));
      if (share.index >= share.count) continue;
      // Band by band, so that the activations of a band stay in cache for all of its panels.
      for (Index band = 0; band < bands.count; ++band) {
        const Index row = band * bands.height, end = std::min(row + bands.height, 1 + layer.fan_in);
        for_each_piece<T>(
            bands.count, layer.fan_out, share, [&](Panel panel, Index low, Index high) {
              if (band < low || band >= high) return;
              f(l, band, panel, row, end,
                network_.starts[l] + layer.panel_start(panel.column) + row * panel.width);
            });
      }
    }
  }

  // Sums one shard's gradient, a chunk of rows at a time.
  LossSum accumulate(Pass<T>& pass, Rows rows, std::uint32_t dropout_seed, Index shard) {
    T* gradient = gradients_.data() + shard * gradient_stride_;
    const Index size = even_size(rows.count, chunk_);
    LossSum sum;
    for (Index first = 0; first < rows.count; first += size) {
      sum += propagate(pass, rows.part(first, std::min(first + size, rows.count)), dropout_seed);
      if (watch_.stopped()) break;
      for_each_block(Share{}, [&](Index l, Index, Panel panel, Index row, Index end, Index offset) {
        if (pass.stopped_after(Work((end - row) * panel.vectors * size))) return;
        pass.gradient(l, panel, row, end, gradient + offset, first > 0, Share{});
      });
    }
    return sum;
  }

  EIGENMLP_FLATTEN void descend(const Update<T>& update, Index shards, double importance,
                                Share share) {
    for_each_block(share, [&](Index l, Index band, Panel panel, Index row, Index end,
                              Index offset) {
      T* gradient = gradients_.data() + (shards_ == 1 ? share.index * gradient_stride_ : offset);
      if (shards_ == 1) passes_[0]->gradient(l, panel, row, end, gradient, false, share);
      const ParameterRun<T> run{
          network_.packed + offset, moments_[0] + offset, moments_[1] + offset, gradient, shards,
          gradient_stride_};
      const Index intercepts = row == 0 ? panel.width : 0;
      if (intercepts && settings_.fit_intercept) update.template apply<true>(run, 0, intercepts);
      const Vec<T> squares =
          update.template apply<false>(run, intercepts, (end - row) * panel.width);
      const Bands& bands = bands_[l];
      penalties_[bands.first_penalty + panel.column / (kPanelVectors * kLanes<T>)*bands.count +
                 band]
          .sum += sum_lanes<T>(squares) * importance;
    });
  }

  const Network<T>& network_;
  const Samples<T>& samples_;
  const OptimizerSettings& settings_;
  T* moments_[2];
  T dropout_;
  Team& team_;
  Watch& watch_;
  Work row_work_, update_work_;
  Index shards_, chunk_;
  std::vector<std::unique_ptr<Pass<T>>> passes_;
  std::vector<Apart<LossSum>> sums_;
  std::vector<Bands> bands_;              // by layer
  std::vector<Apart<double>> penalties_;  // by block
  Buffer<T> gradients_;                   // a whole one for each shard, or a block for each thread
  Index gradient_stride_ = 0;
  alignas(kCacheLine) double data_loss_ = 0;
};

}  // namespace eigenmlp
