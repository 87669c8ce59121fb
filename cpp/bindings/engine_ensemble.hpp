// The module's functions for the networks of a tabular model, which are float32 and take lookups.
#pragma once

#include <deque>

#include "engine/shapley.hpp"
#include "engine_callbacks.hpp"
#include "engine_samples.hpp"

namespace eigenmlp {

// A network and its rows.
struct LookupView {
  LookupView(py::handle record, py::handle X, Borrowed& borrowed)
      : view(view_network<float>(record, coefs_of(record), borrowed)),
        samples{view_features(X, view, borrowed)} {
    require(samples.features.lookups && samples.features.lookups->words == 0 &&
                !view.network.target_scaling,
            "expected lookups without words, and no scaling");
  }

  NetworkView<float> view;
  Samples<float> samples;
};

inline Walks<float> view_walks(py::handle record, Index width, Borrowed& borrowed) {
  const py::array orders = as_array(EIGENMLP_FIELD(record, orders));
  require(orders.ndim() == 2 && orders.size() > 0, "expected an order for each walk");
  const Index count = orders.shape(0), players = orders.shape(1);
  Walks<float> walks{
      count,
      players,
      as_number<Index>(EIGENMLP_FIELD(record, n_steps)),
      borrowed.values<const float>(as_array(EIGENMLP_FIELD(record, starts)), count * width),
      borrowed.numbers<const std::int32_t>(orders, players).first,
      std::vector<std::vector<Index>>(width)};
  require(walks.steps > 0 && walks.steps <= players, "each step needs a player");
  const auto [pairs, size] = borrowed.numbers<const std::int32_t>(EIGENMLP_FIELD(record, owners),
                                                                  std::max(width, players));
  require(size % 2 == 0, "an owner is a column and a player");
  for (const std::int32_t* pair = pairs; pair < pairs + size; pair += 2) {
    require(pair[0] < width && pair[1] < players, "an owner does not fit the values");
    walks.owners[pair[0]].push_back(pair[1]);
  }
  return walks;
}

inline py::object shapley(py::handle record, py::handle X, py::handle walks_record,
                          py::array outputs, py::array limits, py::handle count_threads,
                          py::handle n_jobs) {
  Borrowed borrowed;
  const LookupView member(record, X, borrowed);
  const Features<float>& x = member.samples.features;
  const Index n_outputs = member.view.network.head.outputs;
  const Walks<float> walks = view_walks(walks_record, x.lookups->width, borrowed);
  require(outputs.size() == x.rows, "expected an output for each row");
  const Shapley<float> job(member.view.network, member.samples, walks,
                           borrowed.numbers<const std::int32_t>(outputs, n_outputs).first,
                           borrowed.values<const float>(limits, 2 * n_outputs));
  py::array_t<float> out = new_array<float>({x.rows, walks.players + 1});
  float* to = out.mutable_data();
  const int threads = thread_count(job.work(), count_threads, n_jobs);
  run_interruptibly(job.work(), [&](Watch& watch) { job.run(to, threads, watch); });
  return std::move(out);
}

// Several networks, ready for one row at a time. Reading their records and finding their memory
// would take as long as their arithmetic. The GIL keeps the calls apart.
class RowMean {
 public:
  RowMean(const py::list& members, py::array row)
      : width_(row.size()), row_(borrowed_.values<float>(row, width_)) {
    for (py::handle member : members) {
      const Member& added = members_.emplace_back(member.cast<py::tuple>(), borrowed_, watch_);
      const Lookups<float>& x = *added.samples.features.lookups;
      require(x.values == row_ && x.width == width_ && added.samples.features.rows == 1,
              "a member does not read the row");
      require(added.columns() == members_[0].columns(), "the members differ");
    }
    require(!members_.empty(), "a mean needs a member");
    answer_.resize(members_[0].columns());
  }

  py::array_t<double> operator()(py::handle values) {
    Borrowed borrowed;
    std::copy_n(borrowed.values<const float>(as_array(values), width_), width_, row_);
    const Index columns = Index(answer_.size());
    std::vector<double> mean(columns);
    {
      const SubnormalScope flush(SubnormalScope::kFlush);
      for (Member& member : members_) {
        member.pass.forget_rows();
        member.pass.forward({nullptr, 0, 1}, member.view.network.depth());
        write_predictions(member.pass, member.view.network, columns, answer_.data());
        for (Index k = 0; k < columns; ++k) mean[k] += member.weight * answer_[k];
      }
    }
    py::array_t<double> out = new_array<double>({1, columns});
    std::copy(mean.begin(), mean.end(), out.mutable_data());
    return out;
  }

 private:
  struct Member : LookupView {
    Member(const py::tuple& fields, Borrowed& borrowed, Watch& watch)
        : LookupView(fields[0], fields[1], borrowed),
          weight(as_number<double>(fields[2])),
          task{view.network, samples, Purpose::kPredict},
          pass(task, 1, nullptr, watch) {}

    Index columns() const { return view.network.head.columns(); }

    double weight;
    Task<float> task;
    Pass<float> pass;
  };

  Borrowed borrowed_;
  Index width_;
  float* row_;
  Watch watch_{[] { return false; }};
  std::deque<Member> members_;
  std::vector<float> answer_;
};

inline py::object row_mean(const py::list& members, py::array row) {
  const auto mean = std::make_shared<RowMean>(members, row);
  return py::cpp_function([mean](py::handle values) { return (*mean)(values); });
}

}  // namespace eigenmlp
