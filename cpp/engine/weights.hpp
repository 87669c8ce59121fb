// Reads a layer's parameters a panel at a time, whether they are packed or in Python's arrays.
#pragma once

#include "layer.hpp"

namespace eigenmlp {

template <class T>
struct Weights {
  const Layer<T>& layer;
  const T* packed;  // or null

  const T* intercepts(Panel panel) const {
    if (packed) return packed + layer.panel_start(panel.column);
    return layer.arrays.intercept + panel.column;
  }

  // A panel of W, from row `first` on.
  Matrix<const T> rows(Panel panel, Index first) const {
    if (packed) return {intercepts(panel) + (1 + first) * panel.width, panel.width};
    return {layer.arrays.coef + first * layer.fan_out + panel.column, layer.fan_out};
  }

  // How many values of a panel's row may be read. Only packed weights are padded.
  Index readable(Panel panel) const { return packed ? panel.width : layer.fan_out - panel.column; }

  // Writes rows [first, end) of one panel of Wᵀ.
  EIGENMLP_FLATTEN void transpose_to(T* to, Panel panel, Index first, Index end) const {
    const auto copy = [&](Panel source) {
      const Matrix<const T> from = rows(source, panel.column);
      const Index low = std::max(first, source.column), columns = readable(source);
      const Index high = std::min(end, source.column + source.width);
      const Index height = layer.fan_in - panel.column;
      for (Index j = low; j < high; j += kLanes<T>) {
        for (Index k = 0; k < panel.width; k += kLanes<T>) {
          transpose(from.at(k, j - source.column), from.stride, height - k,
                    to + (j - first) * panel.width + k, panel.width, columns - (j - source.column));
        }
      }
    };
    for_each_panel<T>(layer.fan_out, tuning::kPanelVectors, copy);
  }
};

}  // namespace eigenmlp
