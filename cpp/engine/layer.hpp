// A layer's parameters: as Python holds them, and packed for training.
#pragma once

#include <vector>

#include "team.hpp"

namespace eigenmlp {

// One layer's parameters, or values that go with them one to one.
template <class T>
struct LayerArrays {
  T* coef;       // fan_in × fan_out, row-major
  T* intercept;  // fan_out
};

template <class T>
struct Layer {
  Index fan_in, fan_out;
  LayerArrays<const T> arrays;

  // Packed, they lie panel after panel, each with its intercepts as row 0 and then its weights.
  Index packed_size() const { return round_up(panel_start(padded<T>(fan_out)), kLineValues<T>); }
  Index panel_start(Index column) const { return column * (1 + fan_in); }

  void pack(LayerArrays<const T> from, T* packed, Team& team) const {
    std::fill_n(packed + packed_size() - kLineValues<T>, kLineValues<T>, T(0));
    for_each_block(team, [from, packed, this](Panel panel, Index row, Index end) {
      T* to = packed + panel_start(panel.column);
      const Index columns = fan_out - panel.column;
      if (row == 0) copy_to_panel<T>({from.intercept + panel.column, 0}, 1, columns, panel, to);
      copy_to_panel<T>({from.coef + row * fan_out + panel.column, fan_out}, end - row, columns,
                       panel, to + (1 + row) * panel.width);
    });
  }

  void unpack(const T* packed, LayerArrays<T> to, Team& team) const {
    for_each_block(team, [packed, to, this](Panel panel, Index row, Index end) {
      const T* from = packed + panel_start(panel.column);
      const Index columns = fan_out - panel.column;
      if (row == 0) copy_from_panel<T>(from, 1, columns, panel, {to.intercept + panel.column, 0});
      copy_from_panel<T>(from + (1 + row) * panel.width, end - row, columns, panel,
                         {to.coef + row * fan_out + panel.column, fan_out});
    });
  }

 private:
  // Copies go a few rows at a time, so that the side that is read across stays in cache.
  template <class F>
  void for_each_block(Team& team, F f) const {
    team.split(Work(packed_size() / kLanes<T>) * tuning::kPackWork, [f, this](Share share) {
      const Index height = tuning::copy_block_rows(fan_out);
      for (Index row = share.begin(fan_in), end = share.end(fan_in); row < end; row += height) {
        for_each_panel<T>(fan_out, tuning::kPanelVectors,
                          [&](Panel panel) { f(panel, row, std::min(row + height, end)); });
      }
    });
  }
};

template <class T>
Index count_parameters(const std::vector<Layer<T>>& layers) {
  Index count = 0;
  for (const Layer<T>& layer : layers) count += (1 + layer.fan_in) * layer.fan_out;
  return count;
}

// The layers' places in one flat array, which holds all weights and then all intercepts.
template <class T, class Value>
std::vector<LayerArrays<Value>> split_flat(const std::vector<Layer<T>>& layers, Value* flat) {
  std::vector<LayerArrays<Value>> arrays(layers.size());
  for (std::size_t l = 0; l < layers.size(); ++l) {
    arrays[l].coef = std::exchange(flat, flat + layers[l].fan_in * layers[l].fan_out);
  }
  for (std::size_t l = 0; l < layers.size(); ++l) {
    arrays[l].intercept = std::exchange(flat, flat + layers[l].fan_out);
  }
  return arrays;
}

}  // namespace eigenmlp
