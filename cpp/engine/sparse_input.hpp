// A first layer on compressed sparse rows, which touches only the rows of W that they name.
#pragma once

#include "input.hpp"
#include "rows_in_use.hpp"
#include "sparse.hpp"

namespace eigenmlp {

template <class T>
class SparseInput final : public InputLayer<T> {
 public:
  static InputTraits traits(const Features<T>& x) {
    const double values = double(x.entries) / double(x.rows) + 1 + double(x.centred.size());
    return {Index(values), values * tuning::kSparseProductWork, 0, false, x.sparse_updates};
  }

  SparseInput(const Features<T>& x, Matrix<T>) : x_(x), in_use_(x.sparse_updates ? x.columns : 0) {}

  void gather(Rows wanted, Runner&, Work) override {
    rows_.starts.assign(1, 0);
    for (Index i = 0; i < wanted.count; ++i) {
      if (wanted.order && i + kRowsAhead < wanted.count) prefetch(wanted[i + kRowsAhead]);
      const Index end = read_row(wanted[i], rows_.starts.back() + Index(x_.centred.size()));
      rows_.starts.push_back(x_.scaling ? standardise(end) : end);
    }
    if (!x_.sparse_updates) return;
    in_use_.clear();
    in_use_.add(rows_.columns.data(), rows_.starts.back());
    places_.resize(rows_.starts.back());
    for (Index k = 0; k < rows_.starts.back(); ++k) places_[k] = in_use_.place(rows_.columns[k]);
  }

  EIGENMLP_FLATTEN void forward(const Forward<T>& job) const override {
    job.run({}, x_.columns, tuning::kPanelVectors,
            [&](const Product<T>& product, Panel panel, Index row, Index end) {
              multiply_sparse(rows_, product, panel, job.weights.readable(panel), row, end);
            });
  }

  // With sparse updates, it has only the rows in use, in their order.
  void gradient(const GradientBlock<T>& block, Matrix<T> delta, Index, T*) const override {
    const Panel panel = block.panel;
    const Index height = x_.sparse_updates ? 1 + Index(in_use_.rows().size()) : block.end;
    if (!block.add) std::fill_n(block.to, height * panel.width, T(0));
    add_sparse_gradient<true, T>(rows_, (x_.sparse_updates ? places_ : rows_.columns).data(),
                                 {delta.at(0, panel.column), delta.stride}, panel, block.to);
  }

  EIGENMLP_FLATTEN double update(const Update<T>& update,
                                 const PanelArrays<T>& arrays) const override {
    const std::vector<std::uint32_t>& rows = in_use_.rows();
    const Index width = arrays.panel.width, count = Index(rows.size());
    const auto row_of = [&](Index row, Index place) {
      const Index at = (1 + row) * width;
      return UpdatedArrays<T>{
          arrays.w + at, arrays.m + at, arrays.v + at, {arrays.gradient + (1 + place) * width}};
    };
    if (update.fits_intercepts()) update.template apply<true>(row_of(-1, -1), 0, width);
    Vec<T> squares{};
    for (Index place = 0; place < count; ++place) {
      const UpdatedArrays<T> ahead = row_of(rows[std::min(place + kRowsAhead, count - 1)], 0);
      for (const T* row : {ahead.w, ahead.m, ahead.v})
        prefetch_bytes(row, width * Index(sizeof(T)));
      squares += update.template apply<false>(row_of(rows[place], place), 0, width);
    }
    return sum_lanes<T>(squares);
  }

 private:
  static constexpr Index kRowsAhead = tuning::kScatteredRowsAhead;

  // Where a row's entries begin and end.
  std::array<Index, 2> span_of(Index row) const {
    std::array<Index, 2> span;
    x_.read_index(x_.row_starts + row * x_.index_size, x_.index_size, 2, span.data());
    if (span[0] < 0 || span[1] < span[0] || span[1] > x_.entries) throw_malformed();
    return span;
  }

  EIGENMLP_INLINE void prefetch(Index row) const {
    const auto span = span_of(row);
    const Index count = span[1] - span[0];
    prefetch_bytes(x_.column_numbers + span[0] * x_.index_size, count * x_.index_size);
    prefetch_bytes(x_.values + span[0] * x_.value_stride, count * x_.value_stride);
  }

  // Copies and checks a row's stored entries, from place `at` on. Returns where they end.
  Index read_row(Index row, Index at) {
    const Features<T>& x = x_;
    const auto span = span_of(row);
    const Index count = span[1] - span[0];
    rows_.make_room(at + count);
    Index* numbers = rows_.columns.data() + at;
    x.read_index(x.column_numbers + span[0] * x.index_size, x.index_size, count, numbers);
    x.read(x.values + span[0] * x.value_stride, x.value_stride, count, rows_.values.data() + at);
    int outside = 0;
    for (Index k = 0; k < count; ++k) outside |= std::size_t(numbers[k]) >= std::size_t(x.columns);
    if (outside) throw_malformed();
    x.check(rows_.values.data() + at, count, row);
    return at + count;
  }

  // The row being gathered has room for the centred columns, and then its stored entries up to
  // `end`. Returns where it ends once those of centred columns have been added in.
  Index standardise(Index end) {
    const Scaling<T> scaling = x_.scaling;
    const std::vector<Index>& centred = x_.centred;
    const Index first = rows_.starts.back(), count = Index(centred.size());
    Index* numbers = rows_.columns.data();
    T* values = rows_.values.data();
    for (Index k = 0; k < count; ++k) {
      numbers[first + k] = centred[k];
      values[first + k] = -scaling.mean[centred[k]];
    }
    Index kept = first + count;
    for (Index k = kept, place = 0; k < end; ++k) {
      if (scaling.mean[numbers[k]] == 0 || count == 0) {
        numbers[kept] = numbers[k];
        values[kept++] = values[k];
        continue;
      }
      // Entries mostly come in order, so the next place is tried first.
      if (place == count || centred[place] != numbers[k]) {
        place = std::lower_bound(centred.begin(), centred.end() - 1, numbers[k]) - centred.begin();
      }
      values[first + place++] += values[k];
    }
    for (Index k = first; k < kept; ++k) values[k] /= scaling.scale[numbers[k]];
    return kept;
  }

  [[noreturn]] static void throw_malformed() {
    throw std::invalid_argument("X is a malformed sparse matrix: an index points outside it");
  }

  const Features<T>& x_;
  SparseRows<T> rows_;
  RowsInUse in_use_;
  std::vector<Index> places_;  // of each entry's row, among those in use
};

}  // namespace eigenmlp
