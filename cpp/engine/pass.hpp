// One chunk of rows on its way through the network and back, with the scratch that takes.
#pragma once

#include "narrow.hpp"
#include "network.hpp"
#include "sparse.hpp"
#include "watch.hpp"

namespace eigenmlp {

// Weighted sums over some rows.
struct LossSum {
  double loss = 0, weight = 0;

  void operator+=(const LossSum& other) {
    loss += other.loss;
    weight += other.weight;
  }
};

template <class T>
class alignas(kCacheLine) Pass {
 public:
  enum Purpose { kPredict, kScore, kTrain };

  // Takes up to `capacity` rows at a time. `team` shares out each layer; null means one thread.
  Pass(const Network<T>& network, const Samples<T>& samples, Purpose purpose, Index capacity,
       Team* team, Watch& watch, T dropout = 0)
      : network_(network),
        samples_(samples),
        team_(team),
        watch_(watch),
        dropout_(dropout),
        fused_(is_piecewise_linear(network.activation) && dropout == 0),
        stages_(network.depth() + 1) {
    for (Index l = 0; l < network.depth(); ++l) {
      stages_[l].row_work = network.row_work(l, samples.features);
      // Fetching the weights costs something even for one row; a sparse row fetches few.
      const bool all_weights = purpose == kTrain || l > 0 || !samples.features.sparse();
      stages_[l].fixed_work = all_weights ? network.update_work(l) / 3 : 0;
      // A single panel is shared by rows, and then weights and activations both cross cores.
      if (team && vectors_for<T>(network.layers[l].fan_out) <= kWidestPanel) {
        stages_[l].row_work /= 8;
        stages_[l].fixed_work /= 8;
      }
    }
    memory_ = Buffer<T>(lay_out(purpose, round_up(capacity, kLanes<T>), nullptr));
    lay_out(purpose, round_up(capacity, kLanes<T>), memory_.data());
  }

  // Runs the first `depth` layers. `seed` and each row's place in the epoch decide its dropout.
  void forward(Rows rows, Index depth, std::uint32_t seed = 0) {
    gather(rows);
    for (Index l = 0; l < depth; ++l) {
      const Work work = shared_work(l);
      if (stopped_after(work)) return;
      const std::uint32_t key = scramble(seed + std::uint32_t(l)) + std::uint32_t(rows.first);
      split(work, [=](Share share) { forward_layer(l, key, share); });
    }
  }

  // What decides how many threads share layer l. It is the same for all three of its products, so
  // that a thread finds its weights in its own cache.
  Work shared_work(Index l) const {
    return stages_[l].row_work * Work(rows_.count) + stages_[l].fixed_work;
  }

  // Reports work done by the pass's own thread, small pieces together, and says whether to stop.
  bool stopped_after(Work work) {
    if ((unreported_ += work) < 1e5) return watch_.stopped();
    return watch_.stopped_after(std::exchange(unreported_, 0));
  }

  Matrix<T> activations(Index stage) const { return stages_[stage].a; }

  // Calls f(row, z) for every kLanes rows, with the last layer's sums one sample to a lane.
  template <class F>
  void for_each_group(F f) {
    const Work work = Work(vectors_for<T>(rows_.count) * network_.head.outputs * 30);
    split(work, [&](Share share) { for_each_group_in_order(f, share); });
  }

  template <class F>
  EIGENMLP_FLATTEN void for_each_group_in_order(F f, Share share = {}) {
    const Matrix<T> sums = stages_.back().a;
    const Index groups = vectors_for<T>(rows_.count);
    Vec<T>* z = reinterpret_cast<Vec<T>*>(scratch(share));
    for (Index group = share.begin(groups), end = share.end(groups); group < end; ++group) {
      network_.head.to_lanes(sums.at(group * kLanes<T>), sums.stride, z);
      f(group * kLanes<T>, z);
    }
  }

  const Vec<T>* targets(Index row) const {
    return reinterpret_cast<const Vec<T>*>(targets_ + row * network_.head.target_count());
  }
  Vec<T> weights(Index row) const { return load(weights_ + row); }

  // The loss after a forward pass. When training, it leaves the last layer's deltas in place.
  LossSum loss() {
    const Matrix<T> delta = stages_.back().delta;
    for_each_group([&](Index row, Vec<T>* z) {
      store(losses_ + row, network_.head.differentiate(z, targets(row), weights(row)));
      if (delta.data) network_.head.to_rows(z, delta.at(row), delta.stride);
    });
    Vec<T> total{}, total_weight{};
    for (Index row = 0; row < rows_.count; row += kLanes<T>) {
      const Vec<T> weight = weights(row), loss = network_.head.loss_from(load(losses_ + row));
      total += weight == Vec<T>{} ? weight : weight * loss;  // padding may hold anything
      total_weight += weight;
    }
    return {sum_lanes<T>(total), sum_lanes<T>(total_weight)};
  }

  // Carries the deltas back to the first layer.
  void backward() {
    for (Index l = network_.depth() - 1; l > 0; --l) {
      const Work work = shared_work(l);
      if (stopped_after(work)) return;
      split(work, [=](Share share) { backward_layer(l, share); });
    }
  }

  // Rows [row, end) of a panel of layer l's packed gradient [1 a]ᵀ·δ, written or added to `to`.
  // A sparse input's panel is done whole.
  EIGENMLP_FLATTEN void gradient(Index l, Panel panel, Index row, Index end, T* to, bool add,
                                 Share share) const {
    const Matrix<T> a = stages_[l].a, delta = stages_[l + 1].delta;
    const Matrix<const T> b{delta.at(0, panel.column), delta.stride};
    if (!a.data) {
      if (!add) std::fill_n(to, end * panel.width, T(0));
      return add_sparse_gradient(sparse_, b, panel, to);
    }
    const Index columns = std::min(panel.width, network_.layers[l].fan_out - panel.column);
    for_each_slice(rows_.count, kSliceDepth, [&](Index first, Index depth) {
      const Matrix<const T> start{add || first > 0 ? to : nullptr, panel.width};
      const Product<T> product{a.at(first, row - 1), 1,    a.stride, {b.at(first), b.stride}, start,
                               {to, panel.width},    depth};
      suits_transposing<T>(end - row, columns, depth)
          ? multiply_transposed(product, panel, end - row, columns, scratch(share))
          : multiply(product, panel.vectors, 0, end - row);
    });
  }

 private:
  // Long sums go in slices, so that a panel's slice stays in cache while the rows stream past.
  static constexpr Index kSliceDepth = 256;
  // From this many rows on, copying a slice of unpacked weights side by side pays.
  static constexpr Index kRowsWorthACopy = 16;

  // Stage 0 is the input; stage l + 1 is what layer l puts out.
  struct Stage {
    Matrix<T> a, delta;
    T* derivatives = nullptr;  // of the activation, where the tile cannot work them out from a
    Work row_work = 0, fixed_work = 0;  // of the layer that follows
  };

  template <class F>
  static EIGENMLP_INLINE void for_each_slice(Index total, Index most, F f) {
    const Index size = total <= most ? total : padded<T>(ceil_div(total, ceil_div(total, most)));
    for (Index first = 0; first < total; first += size) f(first, std::min(size, total - first));
  }

  template <class Job>
  void split(Work work, const Job& job) {
    team_ ? team_->split(work, job) : job(Share{});
  }

  // Inside a layer that takes long, each piece of it is reported.
  bool stopped_inside(Index l, Panel panel, Index rows, Index depth) const {
    return shared_work(l) > 1e7 && watch_.stopped_after(Work(rows * panel.vectors * depth));
  }

  T* scratch(Share share) const { return scratch_ + share.index * scratch_size_; }

  // Returns how many values the scratch needs and, given that memory, points everything into it.
  Index lay_out(Purpose purpose, Index capacity, T* memory) {
    Index used = 0;
    const auto take = [&](Index count) {
      T* start = memory ? memory + used : nullptr;
      used += round_up(count, kLineValues<T>);
      return start;
    };
    const Index last = network_.depth();
    for (Index s = samples_.features.sparse() ? 1 : 0; s <= last; ++s) {
      const Index width = s == 0 ? network_.layers[0].fan_in : network_.layers[s - 1].fan_out;
      const Index stride = Matrix<T>::stride_for(width);
      Stage& stage = stages_[s];
      take(1);
      stage.a = {take(capacity * stride), stride};
      if (purpose == kTrain && s > 0) stage.delta = {take(capacity * stride), stride};
      if (purpose == kTrain && s > 0 && s < last && !fused_) {
        stage.derivatives = take(capacity * stride);
      }
      if (!memory) continue;
      // A 1 in front of each row makes the intercepts' gradient row 0 of the weights' product.
      for (Index row = 0; purpose == kTrain && row < capacity; ++row) *stage.a.at(row, -1) = 1;
      // The loss reads whole groups of rows.
      if (s == last) std::fill_n(stage.a.data, capacity * stride, T(0));
    }
    if (purpose != kPredict) {
      targets_ = take(capacity * network_.head.target_count());
      weights_ = take(capacity);
      losses_ = take(capacity);
      if (memory) std::fill(targets_, losses_, T(0));
    }
    scratch_size_ = round_up(
        std::max((kSliceDepth + 1) * kWidestPanel, padded<T>(network_.head.outputs)) * kLanes<T>,
        kLineValues<T>);
    scratch_ = take(scratch_size_ * (team_ ? team_->size() : 1));
    return used;
  }

  void gather(Rows rows) {
    // Rows that are not shuffled are still here from the last epoch.
    if (!rows.order && !rows_.order && rows.first == rows_.first && rows.count == rows_.count) {
      return;
    }
    rows_ = rows;
    const Features<T>& x = samples_.features;
    if (targets_) gather_targets();
    if (x.sparse()) return x.gather(rows, sparse_);
    // Rows that one thread will use are best fetched by that thread.
    split(std::min(Work(rows.count * vectors_for<T>(x.columns) * 8), shared_work(0)),
          [&](Share share) {
            const Index first = share.begin(rows.count);
            const Matrix<T> a = stages_[0].a;
            x.gather(rows.part(first, share.end(rows.count)), Matrix<T>{a.at(first), a.stride});
          });
  }

  void gather_targets() {
    const Samples<T>& samples = samples_;
    const Rows rows = rows_;
    const Index count = network_.head.target_count();
    for (Index i = 0; i < rows.count; i += kLanes<T>) {
      const auto real = lane_numbers<Vec<T>>() < T(std::min(rows.count - i, kLanes<T>));
      store(weights_ + i, real ? splat(T(1)) : Vec<T>{});
    }
    if (samples.weights || samples.class_weights) {
      for (Index i = 0; i < rows.count; ++i) weights_[i] = samples.weight(rows[i]);
    }
    if (samples.labels) {
      for (Index i = 0; i < rows.count; ++i) targets_[i] = T(samples.labels[rows[i]]);
      return;
    }
    for (Index i = 0; i < rows.count; ++i) {
      const Index lane = i % kLanes<T>;
      const T* from = samples.targets + rows[i] * count;
      T* to = targets_ + (i - lane) * count + lane;
      for (Index k = 0; k < count; ++k) to[k * kLanes<T>] = from[k];
    }
  }

  // a′ = f(a·W + b)
  EIGENMLP_FLATTEN void forward_layer(Index l, std::uint32_t dropout_key, Share share) {
    const Layer<T>& layer = network_.layers[l];
    const Matrix<T> in = stages_[l].a;
    const Stage& out = stages_[l + 1];
    const bool hidden = l + 1 < network_.depth();
    const bool by_dots = in.data && suits_dot_products(layer);
    const bool few_rows = !network_.packed && rows_.count < kRowsWorthACopy;
    // Unpacked weights are read down their columns: short slices keep that near to row order.
    const bool large = layer.fan_in * layer.fan_out * Index(sizeof(T)) > 128 << 10;
    const Index most = !in.data ? layer.fan_in : few_rows && large && !by_dots ? 32 : kSliceDepth;
    for_each_slice(layer.fan_in, most, [&](Index first, Index depth) {
      const bool finished = first + depth == layer.fan_in;
      for_each_piece<T>(
          rows_.count, layer.fan_out, share,
          [&](Panel panel, Index row, Index end) {
            if (stopped_inside(l, panel, end - row, depth)) return;
            Index columns = layer.fan_out - panel.column;
            const T* intercepts = layer.arrays.intercept + panel.column;
            Matrix<const T> b{layer.arrays.coef + first * layer.fan_out + panel.column,
                              layer.fan_out};
            if (network_.packed) {
              intercepts = network_.packed + network_.starts[l] + layer.panel_start(panel.column);
              b = {intercepts + (1 + first) * panel.width, panel.width};
              columns = panel.width;
            } else if (in.data && !by_dots && (!few_rows || columns < panel.width)) {
              T* copy = scratch(share);
              copy_to_panel<T>({intercepts, 0}, 1, columns, panel, copy);
              copy_to_panel(b, depth, columns, panel, copy + panel.width);
              intercepts = copy;
              b = {copy + panel.width, panel.width};
            }
            const Matrix<T> c{out.a.at(0, panel.column), out.a.stride};
            const Matrix<const T> start{first == 0 ? intercepts : c.data,
                                        first == 0 ? 0 : c.stride};
            Product<T> product{in.at(0, first), in.stride, 1, b, start, c, depth};
            product.slope = network_.slope;
            if (finished && hidden && fused_)
              product.finish = kFusedForward[int(network_.activation)];
            if (!in.data) {
              multiply_sparse(sparse_, product, panel, columns, row, end);
            } else if (by_dots) {
              multiply_by_dots(product, layer.fan_out, row, end, scratch(share));
            } else {
              multiply(product, panel.vectors, row, end);
            }
            if (!finished || !hidden || fused_) return;
            activate(network_.activation, network_.slope, out.a, out.derivatives, panel, row, end);
            if (dropout_ > 0) drop(dropout_, dropout_key, out.a, out.derivatives, panel, row, end);
          },
          few_rows && in.data ? widest_panel(rows_.count) : kPanelVectors);
    });
  }

  // δ = (δ′·Wᵀ) ∘ f′
  EIGENMLP_FLATTEN void backward_layer(Index l, Share share) {
    const Layer<T>& layer = network_.layers[l];
    const Stage& in = stages_[l];
    const Matrix<T> next = stages_[l + 1].delta;
    T* transposed = scratch(share);
    for_each_slice(layer.fan_out, kSliceDepth, [&](Index first, Index depth) {
      for_each_piece<T>(rows_.count, layer.fan_in, share, [&](Panel panel, Index row, Index end) {
        if (stopped_inside(l, panel, end - row, depth)) return;
        transpose_weights(l, panel, first, first + depth, transposed);
        const Matrix<T> c{in.delta.at(0, panel.column), in.delta.stride};
        const Matrix<const T> start{first == 0 ? nullptr : c.data, c.stride};
        Product<T> product{
            next.at(0, first), next.stride, 1, {transposed, panel.width}, start, c, depth};
        if (first + depth == layer.fan_out) {
          product.finish = fused_ ? kFusedBackward[int(network_.activation)] : Finish::kScale;
          product.gate = (fused_ ? in.a.data : in.derivatives) + panel.column;
          product.slope = network_.slope;
        }
        multiply(product, panel.vectors, row, end);
      });
    });
  }

  // Writes rows [first, end) of one panel of layer l's Wᵀ.
  EIGENMLP_FLATTEN void transpose_weights(Index l, Panel panel, Index first, Index end,
                                          T* to) const {
    const Layer<T>& layer = network_.layers[l];
    const T* packed = network_.packed + network_.starts[l];
    for_each_panel<T>(layer.fan_out, kPanelVectors, [&](Panel source) {
      const T* from = packed + layer.panel_start(source.column) + (1 + panel.column) * source.width;
      const Index stop = std::min(end, source.column + source.width);
      for (Index j = std::max(first, source.column); j < stop; j += kLanes<T>) {
        for (Index k = 0; k < panel.width; k += kLanes<T>) {
          transpose(from + k * source.width + (j - source.column), source.width,
                    layer.fan_in - panel.column - k, to + (j - first) * panel.width + k,
                    panel.width);
        }
      }
    });
  }

  const Network<T>& network_;
  const Samples<T>& samples_;
  Team* team_;
  Watch& watch_;
  Work unreported_ = 0;
  T dropout_;
  bool fused_;
  std::vector<Stage> stages_;
  SparseRows<T> sparse_;
  Rows rows_{nullptr, 0, 0};
  Buffer<T> memory_;
  T *targets_ = nullptr, *weights_ = nullptr, *losses_ = nullptr;
  T* scratch_ = nullptr;
  Index scratch_size_ = 0;  // for each share
};

}  // namespace eigenmlp
