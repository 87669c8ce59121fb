// One optimiser step on a panel of a lookup layer.
//
// The layer holds tables T, but the optimiser moves the weights w of the centred inputs that a
// table stands for. With ramps or one-hot levels u, whose means are μ:
//   levels  T[k] = w[k] − Σ μ·w
//   ramps   T[k] = w[0] + … + w[k] − Σ μ·w
// Free rows would lose the smoothness of ramps. Both maps are linear, so the gradient goes back
// through one and the step comes forward through it, and w itself is never stored.
#pragma once

#include "input.hpp"

namespace eigenmlp {

// `change(i, g)` is the optimiser's rule. Row r of W is at (1 + r)·Vectors·kLanes in all arrays.
template <class T, int Vectors, class Change>
struct LookupUpdate {
  const Lookups<T>& x;
  T *table, *gradient;  // the gradient is overwritten
  Vec<T> shrink;
  Change change;

  EIGENMLP_INLINE void intercepts() const {
    each(-1,
         [&](int, Index i) { store(table + i, load(table + i) + change(i, load(gradient + i))); });
  }

  // A row that is its own weight.
  EIGENMLP_INLINE void row(Index r) const {
    const Vec<T> gain = splat(x.gains[r]);
    each(r, [&](int, Index i) { move(i, gain * change(i, load(gradient + i))); });
  }

  template <bool Ramps>
  EIGENMLP_INLINE void run(Run run) const {
    const Index first = run.first, end = first + run.count;
    Vec<T> total[Vectors] = {}, sum[Vectors] = {};
    for (Index r = end - 1; r >= first;
         --r) {  // a ramp's gradient is that of all rows from its own
      each(r, [&](int j, Index i) {
        total[j] += load(gradient + i);
        if constexpr (Ramps) store(gradient + i, total[j]);
      });
    }
    for (Index r = first; r < end; ++r) {
      const Vec<T> gain = splat(x.gains[r]), minus_mean = splat(-x.means[r]);
      each(r, [&](int j, Index i) {
        const Vec<T> step =
            gain * change(i, multiply_add(minus_mean, total[j], load(gradient + i)));
        store(gradient + i, step);
        sum[j] = multiply_add(minus_mean, step, sum[j]);
      });
    }
    for (Index r = first; r < end; ++r) {
      each(r, [&](int j, Index i) {
        const Vec<T> step = sum[j] + load(gradient + i);
        if constexpr (Ramps) sum[j] = step;
        move(i, step);
      });
    }
  }

 private:
  template <class F>
  static EIGENMLP_INLINE void each(Index r, F f) {
    EIGENMLP_UNROLL
    for (int j = 0; j < Vectors; ++j) f(j, ((1 + r) * Vectors + j) * kLanes<T>);
  }

  EIGENMLP_INLINE void move(Index i, Vec<T> step) const {
    store(table + i, multiply_add(load(table + i), shrink, step));
  }
};

// Of the words' rows, only those `in_use` change, and so do their moments.
template <class T>
EIGENMLP_FLATTEN void update_lookups(const Lookups<T>& x, const std::vector<std::uint32_t>& in_use,
                                     const Update<T>& update, const PanelArrays<T> arrays) {
  with_constant_width(arrays.panel.vectors, [&](auto vectors) {
    update.with_rule(arrays.m, arrays.v, [&](auto rule) {
      const Vec<T> scale = splat(update.scale());
      const auto change = [=](Index i, Vec<T> g) { return rule(i, g * scale); };
      const LookupUpdate<T, vectors, decltype(change)> step{x, arrays.w, arrays.gradient,
                                                            splat(update.shrink()), change};
      if (update.fits_intercepts()) step.intercepts();
      for (Index r = 0; r < Index(x.dense.size()); ++r) step.row(r);
      for (Run run : x.runs) {
        run.ramps ? step.template run<true>(run) : step.template run<false>(run);
      }
      for (Index r : in_use) step.row(r);
    });
  });
}

}  // namespace eigenmlp
