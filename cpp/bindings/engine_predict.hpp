// The module's `predict`.
#pragma once

#include "engine/predict.hpp"
#include "engine_callbacks.hpp"
#include "engine_samples.hpp"

namespace eigenmlp {

template <class T>
py::array answer_array(Answer answer, Index rows, Index columns, Index features) {
  if (answer == Answer::kLabels) return new_array<Index>({rows});
  if (answer == Answer::kJacobian) return new_array<T>({rows, columns, features});
  return new_array<T>({rows, columns});
}

inline py::object predict_rows(py::handle record, py::handle X, py::handle answer_name,
                               Index hidden_layer, double limit, py::handle count_threads,
                               py::handle n_jobs) {
  Borrowed borrowed;
  return with_network(record, borrowed, [&](const auto& view) -> py::object {
    using T = typename std::decay_t<decltype(view)>::Value;
    const Network<T>& network = view.network;
    Samples<T> samples{view_features(X, view, borrowed)};
    Features<T>& x = samples.features;
    x.limit = T(std::min<double>(limit, x.limit));
    const Answer answer = named(kAnswers, answer_name);
    const Link link = network.head.link;
    require(hidden_layer >= 0 && hidden_layer < network.depth(), "no such layer");
    require(
        answer != Answer::kLogProbabilities || link == Link::kLogistic || link == Link::kSoftmax,
        "this link gives no probabilities");
    const Predictor<T> predictor(network, samples, answer, hidden_layer);
    py::array out = answer_array<T>(answer, x.rows, predictor.columns(), x.columns);
    void* to = out.mutable_data();
    const int threads = thread_count(predictor.work(), count_threads, n_jobs);
    run_interruptibly(predictor.work(), [&](Watch& watch) { predictor.run(to, threads, watch); });
    return std::move(out);
  });
}

}  // namespace eigenmlp
