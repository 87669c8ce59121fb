// A first layer made for tables. A number is an interpolation between two rows of W, a category is
// one row, and a text is a bag of rows. Dense columns go through the usual product.
#pragma once

#include "input.hpp"
#include "lookup_update.hpp"
#include "rows_in_use.hpp"
#include "sparse.hpp"

namespace eigenmlp {

template <class T>
class LookupInput final : public InputLayer<T> {
 public:
  static InputTraits traits(const Features<T>& features) {
    const Lookups<T>& x = *features.lookups;
    double entries = x.words > 0 ? double(x.bag_entries) / double(features.rows) : 0;
    for (Run run : x.runs) entries += 1 + run.ramps;
    const Index dense = Index(x.dense.size());
    return {dense + 2 * Index(entries) + 1, Work(dense) + entries * tuning::kSparseProductWork,
            std::max<Index>(1, dense), false, true};
  }

  LookupInput(const Features<T>& features, Matrix<T> stage)
      : features_(features),
        x_(*features.lookups),
        dense_(Index(x_.dense.size())),
        a_(stage),
        in_use_(x_.gains && x_.words ? features.columns : 0) {}

  void gather(Rows wanted, Runner&, Work) override {
    const Index ahead = wanted.order ? tuning::rows_ahead(std::max<Index>(1, x_.width)) : 0;
    in_use_.clear();
    rows_.starts.assign(1, 0);
    for (Index i = 0; i < wanted.count; ++i) {
      if (ahead && i + ahead < wanted.count) {
        prefetch_bytes(x_.values + wanted[i + ahead] * x_.width, x_.width * Index(sizeof(T)));
      }
      const T* values = x_.values + wanted[i] * x_.width;
      T* row = a_.at(i);
      for (Index j = 0; j < dense_; ++j) row[j] = values[x_.dense[j]];
      const Index end = read_runs(values, rows_.starts.back());
      rows_.starts.push_back(x_.words > 0 ? read_bag(wanted[i], end) : end);
    }
    // Apart, since a vector cannot be loaded from values that are still being stored one by one.
    for (Index i = 0; i < wanted.count; ++i) features_.check(a_.at(i), dense_, wanted[i]);
  }

  EIGENMLP_FLATTEN void forward(const Forward<T>& job) const override {
    job.run(a_, features_.columns, tuning::kPanelVectors,
            [&](Product<T> product, Panel panel, Index row, Index end) {
              const bool looks_up = dense_ < features_.columns;
              for_each_block<T>(dense_, tuning::kBlockDepth, [&](Index first, Index depth) {
                Product<T> part = product;
                part.a += first;
                part.b.data = product.b.at(first);
                part.depth = depth;
                if (looks_up || first + depth < dense_) part.finish = Finish::kNone;
                if (job.weights.readable(panel) < panel.width) job.copy_weights(part, panel);
                multiply(part, panel.vectors, row, end);
                product.start = {product.c.data, product.c.stride};
              });
              if (looks_up) {
                multiply_sparse(rows_, product, panel, job.weights.readable(panel), row, end);
              }
            });
  }

  // Leaves the rows of words that are not in use as they were.
  void gradient(const GradientBlock<T>& block, Matrix<T> delta, Index fan_out,
                T* scratch) const override {
    const Panel panel = block.panel;
    const Index samples = Index(rows_.starts.size()) - 1;
    for (Index row = 0; row <= dense_; row += tuning::kGradientBlockRows) {
      const Index end = std::min(row + tuning::kGradientBlockRows, 1 + dense_);
      dense_gradient<T>({panel, row, end, block.to + row * panel.width, false}, a_, delta, samples,
                        fan_out, scratch);
    }
    if (dense_ == features_.columns) return;
    T* weights = block.to + panel.width;
    std::fill(weights + dense_ * panel.width, weights + x_.first_word * panel.width, T(0));
    with_constant_width(panel.vectors, [&](auto vectors) {
      constexpr Index kWidth = vectors * kLanes<T>;
      for (Index r : in_use_.rows()) std::fill_n(weights + r * kWidth, kWidth, T(0));
    });
    add_sparse_gradient<false, T>(rows_, rows_.columns.data(),
                                  {delta.at(0, panel.column), delta.stride}, panel, block.to);
  }

  double update(const Update<T>& update, const PanelArrays<T>& arrays) const override {
    update_lookups(x_, in_use_.rows(), update, arrays);
    return 0;  // they train without a penalty
  }

 private:
  // These two add one row's entries from place `at` on, and return where they end. An entry is
  // written first and counted only if it is real, which spares a branch that cannot be foreseen.
  Index read_runs(const T* values, Index at) {
    rows_.make_room(at + 2 * Index(x_.runs.size()));
    std::uint32_t* numbers = rows_.columns.data();
    T* amounts = rows_.values.data();
    for (const Run& run : x_.runs) {
      run.read(values, [&](Index row, T fraction) {
        numbers[at] = std::uint32_t(row);
        amounts[at++] = 1 - fraction;
        numbers[at] = std::uint32_t(row + 1);
        amounts[at] = fraction;
        at += fraction > 0;
      });
    }
    return at;
  }

  Index read_bag(Index row, Index at) {
    const Index bag = x_.bag_of_row ? x_.bag_of_row[row] : row;
    const Index begin = x_.bag_starts[bag], end = x_.bag_starts[bag + 1], first = at;
    if (begin < 0 || end < begin || end > x_.bag_entries) {
      throw std::invalid_argument("a bag of words points outside its arrays");
    }
    rows_.make_room(at + end - begin);
    std::uint32_t* numbers = rows_.columns.data();
    T* amounts = rows_.values.data();
    for (Index k = begin; k < end; ++k) {
      const auto word = std::uint32_t(x_.bag_words[k]);
      numbers[at] = std::uint32_t(x_.first_word) + word;
      amounts[at] = x_.bag_amounts[k];
      at += word < x_.words;
    }
    features_.check(amounts + first, at - first, row);
    if (x_.gains) in_use_.add(numbers + first, at - first);
    return at;
  }

  const Features<T>& features_;
  const Lookups<T>& x_;
  Index dense_;
  Matrix<T> a_;
  SparseRows<T, std::uint32_t> rows_;
  RowsInUse in_use_;  // those of words
};

}  // namespace eigenmlp
