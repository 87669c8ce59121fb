// The module's `predict`.
#pragma once

#include "engine/predict.hpp"
#include "engine_callbacks.hpp"
#include "engine_samples.hpp"

namespace eigenmlp {

template <class T>
py::array answer_array(const Network<T>& network, Index rows, Answer answer, Index hidden_layer) {
  if (answer == Answer::kLabels) return py::array_t<Index>(rows);
  return py::array_t<T>({rows, answer_width(network, answer, hidden_layer)});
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
    py::array out = answer_array(network, x.rows, answer, hidden_layer);
    void* to = out.mutable_data();
    const Work work = Sweep<T>::work(network, x, x.rows);
    const int threads = thread_count(work, count_threads, n_jobs);
    run_interruptibly(work, [&](Watch& watch) {
      predict(network, samples, answer, hidden_layer, to, threads, watch);
    });
    return std::move(out);
  });
}

}  // namespace eigenmlp
