// What each of a table's columns adds to a prediction: Shapley values, from a sample of walks.
// python/eigenmlp/engine/shapley.py says what a walk is.
//
// The first layer's sums are a sum of one part for each column. So a step of a walk only exchanges
// some parts, and costs no more than the layers after the first.
#pragma once

#include "answers.hpp"

namespace eigenmlp {

template <class T>
struct Walks {
  Index count, players, steps;
  const T* starts;                         // count × the width of the values
  const std::int32_t* orders;              // count × players
  std::vector<std::vector<Index>> owners;  // the players that share each column of the values

  // Step g exchanges the players at these places of an order.
  Index begin(Index g) const { return g * players / steps; }
  bool shares_steps() const { return steps < players; }
};

template <class T>
class Shapley {
 public:
  // Row i is explained for output outputs[i]. Output k counts within limits[2k] and limits[2k + 1].
  Shapley(const Network<T>& network, const Samples<T>& samples, const Walks<T>& walks,
          const std::int32_t* outputs, const T* limits)
      : task_{network, samples, walks.shares_steps() ? Purpose::kTrain : Purpose::kPredict},
        x_(*samples.features.lookups),
        first_(network.layers[0]),
        walks_(walks),
        outputs_(outputs),
        limits_(limits),
        width_(padded<T>(first_.fan_out)),
        points_(2 * walks.steps),
        block_walks_(even_block_rows(walks.count, ceil_div(tuning::kWalkBlockPoints, points_))) {}

  Work work() const { return row_work() * Work(task_.samples.features.rows); }

  // Fills `out`, which is rows × (players + 1). The last is the mean output at the starts.
  void run(T* out, int threads, Watch& watch) const {
    const SubnormalScope flush(SubnormalScope::kFlush);
    const Index rows = task_.samples.features.rows, size = walks_.players * width_;
    const Buffer<T> start_parts(walks_.count * size);
    for (Index w = 0; w < walks_.count; ++w) {
      write_parts(walks_.starts + w * x_.width, start_parts.data() + w * size);
    }
    std::atomic<Index> next{0};
    const auto take_rows = [&](Share) {
      Walker walker(*this, start_parts.data(), watch);
      for (Index i; (i = next++) < rows && !watch.stopped_after(row_work());) {
        walker.explain(i, out + i * (walks_.players + 1));
      }
    };
    Team(threads, work()).split(work(), take_rows, rows);
  }

 private:
  class Walker;

  Work row_work() const {
    Work point = Work(vectors_for<T>(width_)) * tuning::kSmoothFinishWork;
    for (Index l = 1; l < task_.network.depth(); ++l) point += task_.forward_work(l);
    const Work parts = Work(walks_.players * vectors_for<T>(width_)) * tuning::kSparseProductWork;
    return Work(walks_.count * (1 + walks_.shares_steps())) * (Work(points_) * point + parts);
  }

  // to += amount · from, where `from` has no padding.
  EIGENMLP_INLINE void add(T amount, const T* from, T* to) const {
    const Vec<T> factor = splat(amount);
    const Index last = width_ - kLanes<T>;
    for (Index j = 0; j < last; j += kLanes<T>) {
      store(to + j, multiply_add(factor, load(from + j), load(to + j)));
    }
    const Vec<T> rest = load_first(from + last, first_.fan_out - last);
    store(to + last, multiply_add(factor, rest, load(to + last)));
  }

  // Each player's part of the first layer's sums, players × width. Owners share a column equally.
  EIGENMLP_FLATTEN void write_parts(const T* values, T* parts) const {
    std::fill_n(parts, walks_.players * width_, T(0));
    const auto share_out = [&](Index column, Index row, T amount) {
      const std::vector<Index>& owners = walks_.owners[column];
      const T* weights = first_.arrays.coef + row * first_.fan_out;
      for (Index p : owners) add(amount / T(owners.size()), weights, parts + p * width_);
    };
    for (Index j = 0; j < Index(x_.dense.size()); ++j)
      share_out(x_.dense[j], j, values[x_.dense[j]]);
    for (const Run& run : x_.runs) {
      run.read(values, [&](Index row, T fraction) {
        share_out(run.column, row, 1 - fraction);
        if (fraction > 0) share_out(run.column, row + 1, fraction);
      });
    }
  }

  Task<T> task_;
  const Lookups<T>& x_;
  const Layer<T>& first_;
  const Walks<T>& walks_;
  const std::int32_t* outputs_;
  const T* limits_;
  Index width_;        // of the first layer's sums, padded
  Index points_;       // of one walk: point 0 is its start, and point `steps` is the row
  Index block_walks_;  // that go through the layers together
};

// One thread's memory, and its work on one row.
template <class T>
class Shapley<T>::Walker {
 public:
  Walker(const Shapley& job, const T* start_parts, Watch& watch)
      : job_(job),
        walks_(job.walks_),
        width_(job.width_),
        start_parts_(start_parts),
        pass_(job.task_, job.block_walks_ * job.points_, nullptr, watch),
        parts_(walks_.players * width_),
        sums_(width_),
        slopes_(width_),
        heights_(padded<T>(job.block_walks_ * job.points_)),
        guesses_(walks_.players) {}

  void explain(Index row, T* out) {
    job_.write_parts(job_.x_.values + row * job_.x_.width, parts_.data());
    sums_.clear();
    job_.add(1, job_.first_.arrays.intercept, sums_.data());
    for (Index p = 0; p < walks_.players; ++p)
      job_.add(1, parts_.data() + p * width_, sums_.data());
    std::fill_n(out, walks_.players + 1, T(0));
    for (Index first = 0; first < walks_.count; first += job_.block_walks_) {
      const Index count = std::min(job_.block_walks_, walks_.count - first);
      for (Index w = 0; w < count; ++w) place_points(first + w, w * job_.points_);
      if (!measure(count * job_.points_, job_.outputs_[row])) return;
      for (Index w = 0; w < count; ++w) credit(first + w, w * job_.points_, out);
    }
    for (Index p = 0; p <= walks_.players; ++p) {
      if (!std::isfinite(out[p] /= T(walks_.count))) throw Overflow(row);
    }
  }

 private:
  // A vector of what changes when a player takes the row's value in place of the start's.
  EIGENMLP_INLINE Vec<T> change(Index walk, Index player, Index j) const {
    const Index at = player * width_ + j;
    return load(parts_.data() + at) - load(start_parts_ + walk * walks_.players * width_ + at);
  }

  // The way back passes the opposites of the way there: each has the parts that the other lacks.
  EIGENMLP_FLATTEN void place_points(Index walk, Index first) const {
    const Matrix<T> z = pass_.stage(1).a;
    const Index steps = walks_.steps, width = width_;
    const std::int32_t* order = walks_.orders + walk * walks_.players;
    std::copy_n(sums_.data(), width, z.at(first + steps));
    for (Index g = 0; g < steps; ++g) {
      const T* from = z.at(first + steps + g);
      T* to = z.at(g + 1 < steps ? first + steps + g + 1 : first);
      for (Index i = walks_.begin(g), end = walks_.begin(g + 1); i < end; ++i, from = to) {
        for (Index j = 0; j < width; j += kLanes<T>) {
          store(to + j, load(from + j) - change(walk, order[i], j));
        }
      }
    }
    const T *start = z.at(first), *row = sums_.data();
    for (Index g = 1; g < steps; ++g) {
      const T* opposite = z.at(first + steps + g);
      T* to = z.at(first + g);
      for (Index j = 0; j < width; j += kLanes<T>) {
        store(to + j, load(start + j) + (load(row + j) - load(opposite + j)));
      }
    }
  }

  // The output at each point and, if need be, its slopes by the first layer's sums.
  bool measure(Index points, Index k) {
    const Head<T>& head = job_.task_.network.head;
    const Vec<T> low = splat(job_.limits_[2 * k]), high = splat(job_.limits_[2 * k + 1]);
    if (!pass_.forward_from_sums(points)) return false;
    pass_.read_sums([&](Index point, Vec<T>* z) {
      head.predict(z);
      store(heights_.data() + point, at_most(at_least(z[k], low), high));
    });
    if (!walks_.shares_steps()) return true;
    pass_.set_output_deltas(
        [&](Index, Vec<T>* z) { head.differentiate_prediction(z, k, splat(T(1))); });
    return pass_.backward();
  }

  // A step's players get its rise: the mean of that on the way there, and the fall on the way back.
  EIGENMLP_FLATTEN void credit(Index walk, Index first, T* out) const {
    const std::int32_t* order = walks_.orders + walk * walks_.players;
    const T* f = heights_.data();
    for (Index g = 0, steps = walks_.steps; g < steps; ++g) {
      const Index there = first + g, back = there + steps, home = g + 1 < steps ? back + 1 : first;
      const T rise = ((f[there + 1] - f[there]) + (f[back] - f[home])) / 2;
      const Index begin = walks_.begin(g), count = walks_.begin(g + 1) - begin;
      if (count == 1) {
        out[order[begin]] += rise;
        continue;
      }
      const Matrix<T> d = pass_.stage(1).delta;
      for (Index j = 0; j < width_; j += kLanes<T>) {
        const Vec<T> sum = (load(d.at(there, j)) + load(d.at(there + 1, j))) +
                           (load(d.at(back, j)) + load(d.at(home, j)));
        store(slopes_.data() + j, sum * T(0.25));
      }
      share_rise(rise, walk, order + begin, count, out);
    }
    out[walks_.players] += f[first];
  }

  // Each gets what the slopes give it, and of the rest a share in proportion to the size of that.
  EIGENMLP_INLINE void share_rise(T rise, Index walk, const std::int32_t* players, Index count,
                                  T* out) const {
    T *guesses = guesses_.data(), size = 0;
    for (Index i = 0; i < count; ++i) {
      Vec<T> sum{};
      for (Index j = 0; j < width_; j += kLanes<T>) {
        sum = multiply_add(load(slopes_.data() + j), change(walk, players[i], j), sum);
      }
      rise -= guesses[i] = T(sum_lanes<T>(sum));
      size += std::abs(guesses[i]);
    }
    for (Index i = 0; i < count && size != 0; ++i) {
      out[players[i]] += guesses[i] + std::abs(guesses[i]) / size * rise;
    }
  }

  const Shapley& job_;
  const Walks<T>& walks_;
  const Index width_;
  const T* start_parts_;
  Pass<T> pass_;
  Buffer<T> parts_, sums_;  // of the row
  Buffer<T> slopes_, heights_, guesses_;
};

}  // namespace eigenmlp
