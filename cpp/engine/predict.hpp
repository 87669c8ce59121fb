// Forward passes over many rows: predictions, hidden activations and validation scores.
#pragma once

#include "pass.hpp"

namespace eigenmlp {

// Runs rows through the network a chunk at a time, on all threads.
template <class T>
class Sweep {
 public:
  static Work work(const Network<T>& network, const Features<T>& x, Index rows) {
    return network.row_work(x) * Work(rows + 4);
  }

  Sweep(const Network<T>& network, const Samples<T>& samples, Rows rows,
        typename Pass<T>::Purpose purpose, Team& team, Watch& watch)
      : network_(network),
        samples_(samples),
        rows_(rows),
        purpose_(purpose),
        team_(team),
        watch_(watch),
        chunk_(std::min(rows.count, network.chunk_rows(samples.features))),
        chunks_(ceil_div(rows.count, chunk_)),
        passes_(std::min<Index>(stripes(), team.size())) {}

  // A stripe is a run of chunks that one thread takes in order, so it can keep its own sums.
  Index stripes() const { return std::min<Index>(chunks_, 256); }

  // Calls f(pass, rows, stripe) after the first `depth` layers have run on each chunk.
  template <class F>
  void run(Index depth, F f) {
    std::atomic<Index> next{0};
    const auto take_stripes = [&](Share share) {
      auto& pass = passes_[share.index];
      if (!pass) {
        pass = std::make_unique<Pass<T>>(network_, samples_, purpose_, chunk_,
                                         chunks_ == 1 ? &team_ : nullptr, watch_);
      }
      for (Index s; (s = next++) < stripes();) {
        const Share stripe{int(s), int(stripes())};
        const Index end = stripe.end(rows_.count);
        for (Index first = stripe.begin(rows_.count); first < end; first += chunk_) {
          const Rows chunk = rows_.part(first, std::min(first + chunk_, end));
          pass->forward(chunk, depth);
          if (watch_.stopped()) return;
          f(*pass, chunk, s);
        }
      }
    };
    team_.split(work(network_, samples_.features, rows_.count), take_stripes, stripes());
  }

 private:
  const Network<T>& network_;
  const Samples<T>& samples_;
  Rows rows_;
  typename Pass<T>::Purpose purpose_;
  Team& team_;
  Watch& watch_;
  Index chunk_, chunks_;
  std::vector<std::unique_ptr<Pass<T>>> passes_;
};

enum class Answer {
  kOutputs,           // rows × outputs
  kProbabilities,     // the same, but one logistic output p becomes two columns, 1 − p and p
  kLogProbabilities,  // their logarithms
  kLabels,            // a class number for each row
  kHidden,            // rows × the width of one hidden layer
};

// The network's own arithmetic overflowed on a row.
struct Overflow : std::runtime_error {
  explicit Overflow(Index row) : std::runtime_error("overflow"), row(row) {}
  Index row;
};

template <class T>
Index answer_width(const Network<T>& network, Answer answer, Index hidden_layer) {
  const Head<T>& head = network.head;
  if (answer == Answer::kHidden) return network.layers[hidden_layer].fan_out;
  if (answer == Answer::kLabels) return 1;
  return answer == Answer::kOutputs ? head.outputs : head.columns();
}

// Fills `out`: Index values for labels, else T.
template <class T>
void predict(const Network<T>& network, const Samples<T>& samples, Answer answer,
             Index hidden_layer, void* out, int threads, Watch& watch) {
  const SubnormalScope flush(SubnormalScope::kFlush);
  const Features<T>& x = samples.features;
  const Head<T>& head = network.head;
  const Index width = answer_width(network, answer, hidden_layer);
  Team team(threads, Sweep<T>::work(network, x, x.rows));
  Sweep<T> sweep(network, samples, {nullptr, 0, x.rows}, Pass<T>::kPredict, team, watch);

  if (answer == Answer::kHidden) {
    return sweep.run(hidden_layer + 1, [&](Pass<T>& pass, Rows rows, Index) {
      const Matrix<T> a = pass.activations(hidden_layer + 1);
      for (Index i = 0; i < rows.count; ++i) {
        if (!all_within(a.at(i), width, std::numeric_limits<T>::max())) throw Overflow(rows[i]);
        std::copy_n(a.at(i), width, static_cast<T*>(out) + rows[i] * width);
      }
    });
  }
  sweep.run(network.depth(), [&](Pass<T>& pass, Rows rows, Index) {
    pass.for_each_group([&](Index row, Vec<T>* p) {
      const bool logarithms = answer == Answer::kLogProbabilities;
      logarithms ? head.predict_logarithms(p) : head.predict(p);
      if (const Scaling<T> y = network.target_scaling;
          y && !logarithms && answer != Answer::kLabels) {
        for (Index k = 0; k < head.outputs; ++k) p[k] = p[k] * y.scale[k] + y.mean[k];
      }
      const Index first = rows[row], count = std::min(kLanes<T>, rows.count - row);
      Vec<T> finite{};  // p − p is 0, or else NaN
      for (Index k = 0; k < (logarithms ? width : head.outputs); ++k) finite += p[k] - p[k];
      for (Index i = 0; i < count; ++i) {
        if (finite[i] != 0) throw Overflow(first + i);
      }
      if (answer == Answer::kLabels) {
        const Vec<T> labels = head.label(p);
        for (Index i = 0; i < count; ++i) static_cast<Index*>(out)[first + i] = Index(labels[i]);
        return;
      }
      if (width > head.outputs && !logarithms) p[1] = std::exchange(p[0], T(1) - p[0]);
      T* to = static_cast<T*>(out) + first * width;
      for (Index k = 0; k < width; ++k) {
        for (Index i = 0; i < count; ++i) to[i * width + k] = p[k][i];
      }
    });
  });
}

}  // namespace eigenmlp
