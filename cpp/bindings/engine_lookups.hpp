// A view of Python's Lookups record.
#pragma once

#include "engine/samples.hpp"
#include "engine_arrays.hpp"

namespace eigenmlp {

constexpr Index kLongestRun = 1 << 24;  // float32 holds every whole position up to here

// Reads the Layout, and returns how many rows of W it has.
template <class T>
Index view_layout(py::handle layout, Lookups<T>& x, Borrowed& borrowed) {
  const auto [dense, dense_count] =
      borrowed.numbers<const std::int32_t>(EIGENMLP_FIELD(layout, dense), x.width);
  x.dense.assign(dense, dense + dense_count);
  Index rows = dense_count;
  const auto add_runs = [&](py::handle array, bool ramps) {
    const auto [numbers, size] = borrowed.numbers<const std::int32_t>(array, kLongestRun);
    require(size % 3 == 0, "a run has a column, a length and a stride");
    for (const std::int32_t* run = numbers; run < numbers + size; run += 3) {
      require(run[0] < x.width && run[1] > 0 && run[2] > 0, "a run does not fit the values");
      x.runs.push_back({run[0], std::exchange(rows, rows + run[1]), run[1], run[2], ramps});
    }
  };
  add_runs(EIGENMLP_FIELD(layout, ramps), true);
  add_runs(EIGENMLP_FIELD(layout, levels), false);
  x.first_word = rows;
  x.words = as_number<std::int32_t>(EIGENMLP_FIELD(layout, words));
  require(x.words >= 0 && rows + x.words <= INT32_MAX, "the number of words is out of range");
  return rows + x.words;
}

template <class T>
void view_lookups(py::handle record, Features<T>& features, Borrowed& borrowed) {
  const auto lookups = std::make_shared<Lookups<T>>();
  Lookups<T>& x = *lookups;
  features.lookups = lookups;
  const py::array values = as_array(EIGENMLP_FIELD(record, values));
  require(values.ndim() == 2, "X has the wrong number of dimensions");
  features.rows = values.shape(0);
  x.width = values.shape(1);
  x.values = borrowed.values<const T>(values, values.size());
  features.columns = view_layout(EIGENMLP_FIELD(record, layout), x, borrowed);
  if (x.words > 0) {
    const py::object bags = EIGENMLP_FIELD(record, bags);
    const py::array words = as_array(EIGENMLP_FIELD(bags, words));
    x.bag_entries = words.size();
    Index bag_count = features.rows;
    const py::array starts = as_array(EIGENMLP_FIELD(bags, starts));
    if (const py::object of_rows = EIGENMLP_FIELD(bags, of_rows); !of_rows.is_none()) {
      bag_count = starts.size() - 1;
      const auto numbers = borrowed.numbers<const std::int32_t>(of_rows, bag_count);
      require(numbers.second == features.rows, "expected a bag for each row");
      x.bag_of_row = numbers.first;
    }
    x.bag_starts = borrowed.values<const std::int64_t>(starts, bag_count + 1);
    x.bag_words = borrowed.values<const std::int32_t>(words, x.bag_entries);
    x.bag_amounts =
        borrowed.values<const T>(as_array(EIGENMLP_FIELD(bags, amounts)), x.bag_entries);
  }
  x.gains = borrowed.values<const T>(EIGENMLP_FIELD(record, gains), features.columns);
  x.means = borrowed.values<const T>(EIGENMLP_FIELD(record, means), features.columns);
}

}  // namespace eigenmlp
