// Python's encoding records as the structures of encodings.h, and their use on rows.
// Python has checked the records; the checks here only protect memory.
#pragma once

#include <optional>
#include <unordered_map>

#include "gil.hpp"
#include "tabular_terms.hpp"

namespace eigenmlp {

inline void require_fit(bool holds) {
  if (!holds) throw py::type_error("the encodings and the arrays do not fit each other");
}

// The values of some columns, which it turns into rows a block at a time.
class Columns {
 public:
  Columns(size_t width, size_t rows) : columns_(width), rows_(rows) {}

  size_t rows() const { return rows_; }

  // Columns that are not set hold nothing of use.
  void set(size_t position, py::handle values) {
    Column& column = columns_.at(position);
    column.has_codes = py::isinstance<py::array_t<int32_t>>(values);
    const py::object object = py::reinterpret_borrow<py::object>(values);
    column.array = column.has_codes ? py::array(Array<int32_t>(object)) : Array<double>(object);
    require_fit(size_t(column.array->size()) == rows_);
    column.data = column.array->data();
  }

  // Calls f(first, count, block), where the block is count × width. It does without the GIL.
  template <class F>
  void for_each_block(F f) const {
    const size_t width = columns_.size(), step = std::clamp<size_t>(kBlockValues / width, 8, 256);
    std::vector<double> block(std::min(step, rows_) * width);
    std::optional<ReleasedGil> release;
    if (rows_ * width > kBlockValues) release.emplace();
    for (size_t first = 0; first < rows_; first += step) {
      const size_t count = std::min(step, rows_ - first);
      for (size_t j = 0; j < width; ++j) {
        const auto copy = [&](const auto* from) {
          for (size_t i = 0; from && i < count; ++i) block[i * width + j] = from[first + i];
        };
        columns_[j].has_codes ? copy(static_cast<const int32_t*>(columns_[j].data))
                              : copy(static_cast<const double*>(columns_[j].data));
      }
      f(first, count, block.data());
    }
  }

 private:
  static constexpr size_t kBlockValues = 4096;  // within the first cache
  struct Column {
    std::optional<py::array> array;
    const void* data = nullptr;
    bool has_codes = false;
  };
  std::vector<Column> columns_;
  size_t rows_;
};

class Encoder {
 public:
  // Encoding i fills the inputs from firsts[i] on.
  Encoder(const py::list& records, const Array<size_t>& firsts, size_t n_columns,
          const Array<float>& offset, const Array<float>& gain)
      : width_(size_t(gain.size())),
        offset_(view<float>(offset, width_)),
        gain_(view<float>(gain, width_)),
        is_quantity_(n_columns) {
    require_fit(n_columns > 0 && size_t(firsts.size()) == records.size());
    for (size_t i = 0; i < records.size(); ++i) add(records[i], firsts.data()[i]);
  }

  // An input that no encoding fills is 0 before its offset.
  Array<float> encode(const py::list& values, size_t rows) const {
    require_fit(values.size() == is_quantity_.size());
    Columns columns(values.size(), rows);
    for (size_t j = 0; j < values.size(); ++j) {
      if (is_quantity_[j]) columns.set(j, values[j]);
    }
    Array<float> inputs({rows, width_});
    float* out = inputs.mutable_data();
    columns.for_each_block([&](size_t first, size_t count, const double* block) {
      std::fill_n(out + first * width_, count * width_, 0.f);
      write_quantities(block, count, out + first * width_);
      scale(count, 0, width_, out + first * width_);
    });
    for (const auto& text : texts_) {
      write_texts(text, values[text.encoding.column], rows, out);
      scale(rows, text.first, text.first + text.width, out);
    }
    return inputs;
  }

  // The same for one row, of Python's numbers and strings.
  Array<float> encode_row(const py::list& values) const {
    require_fit(values.size() == is_quantity_.size());
    std::vector<double> row(values.size());
    for (size_t j = 0; j < row.size(); ++j) row[j] = is_quantity_[j] ? values[j].cast<double>() : 0;
    Array<float> inputs({size_t{1}, width_});
    float* out = inputs.mutable_data();
    std::fill_n(out, width_, 0.f);
    write_quantities(row.data(), 1, out);
    Hasher hasher;
    for (const auto& text : texts_) write_text(text, values[text.encoding.column], hasher, out);
    scale(1, 0, width_, out);
    return inputs;
  }

 private:
  template <class Encoding>
  struct Placed {
    Encoding encoding;
    size_t first, width;
  };

  template <class T>
  const T* view(const py::object& values, size_t size) {
    const Array<T> array(values);
    require_fit(size_t(array.size()) == size);
    arrays_.push_back(array);
    return array.data();
  }

  void add(py::handle record, size_t first) {
    const auto field = [&](const char* name) { return py::object(record.attr(name)); };
    const std::string kind = py::str(field("kind"));
    const size_t width = field("width").cast<size_t>(), n_columns = py::len(field("columns"));
    const size_t* columns = view<size_t>(field("columns"), n_columns);
    require_fit(n_columns > 0 && width > 0 && first <= width_ && width <= width_ - first);
    for (size_t i = 0; i < n_columns; ++i) {
      require_fit(columns[i] < is_quantity_.size());
      if (kind != "text") is_quantity_[columns[i]] = true;
    }
    const auto place = [&](auto& list, const auto& encoding, bool is_sound) {
      require_fit(is_sound);
      list.push_back({encoding, first, width});
    };
    if (kind == "number") {
      const size_t n = py::len(field("knots"));
      const model_number_encoding e{columns[0],
                                    field("part_number").cast<int>(),
                                    field("marks_missing").cast<bool>(),
                                    field("center").cast<double>(),
                                    field("spread").cast<double>(),
                                    n,
                                    view<double>(Array<float>(field("knots")), n)};
      place(numbers_, e, n != 1 && width == size_t(1 + e.marks_missing + (n > 0)));
    } else if (kind == "level") {
      const auto n_own = field("n_own").cast<double>(), unseen = field("unseen").cast<double>();
      place(levels_, model_level_encoding{columns[0], n_own, unseen}, true);
    } else if (kind == "means") {
      const size_t n = py::len(field("keys"));
      const double* keys = view<double>(field("keys"), n);
      const float* means = view<float>(field("means"), (n + 1) * width);
      place(means_, model_means_encoding{n_columns, columns, n, width, keys, means}, n > 0);
    } else if (kind == "grid") {
      require_fit(n_columns == 2);
      model_grid_encoding e{{columns[0], columns[1]}, {}, {}, width, nullptr};
      for (int i : {0, 1}) {
        const py::object borders = field("borders")[py::int_(i)];
        e.borders[i] = view<double>(borders, e.n_borders[i] = py::len(borders));
      }
      e.means = view<float>(field("means"), (e.n_borders[0] + 1) * (e.n_borders[1] + 1) * width);
      place(grids_, e, true);
    } else {
      const size_t n = py::len(field("hashes"));
      const model_text_encoding e{columns[0],
                                  field("with_pieces").cast<bool>(),
                                  n,
                                  width - 1,
                                  view<uint32_t>(field("hashes"), n),
                                  view<float>(field("rarity"), n),
                                  view<float>(field("weights"), n * (width - 1))};
      place(texts_, e, true);
    }
  }

  void write_quantities(const double* block, size_t rows, float* out) const {
    const size_t step = is_quantity_.size();
    const auto write = [&](const auto& list, auto encode) {
      for (const auto& [encoding, first, width] : list) {
        for (size_t i = 0; i < rows; i += MODEL_BATCH) {
          const model_batch batch{std::min<size_t>(MODEL_BATCH, rows - i), step, width_};
          encode(&encoding, batch, block + i * step, out + i * width_ + first);
        }
      }
    };
    write(numbers_, [](auto... arguments) { model_encode_number(arguments...); });
    write(levels_, [](auto... arguments) { model_encode_level(arguments...); });
    write(means_, [](auto... arguments) { model_encode_means(arguments...); });
    write(grids_, [](auto... arguments) { model_encode_grid(arguments...); });
  }

  static void write_text(const Placed<model_text_encoding>& placed, py::handle text, Hasher& hasher,
                         float* row) {
    const model_text_encoding& e = placed.encoding;
    const auto& hashes = hasher.sorted_hashes(text, true, e.with_pieces);
    model_encode_text(&e, length_of(text), hashes.data(), hashes.size(), row + placed.first);
  }

  // Rows with one text mostly hold the same object.
  void write_texts(const Placed<model_text_encoding>& placed, const py::object& column, size_t rows,
                   float* out) const {
    const py::tuple texts(column);
    require_fit(texts.size() == rows);
    std::unordered_map<PyObject*, const float*> done;
    Hasher hasher;
    for (py::handle text : texts) {
      const auto [found, is_new] = done.try_emplace(text.ptr(), out + placed.first);
      is_new ? write_text(placed, text, hasher, out)
             : void(std::copy_n(found->second, placed.width, out + placed.first));
      out += width_;
    }
  }

  void scale(size_t rows, size_t first, size_t end, float* out) const {
    for (size_t i = 0; i < rows; ++i, out += width_) {
      for (size_t j = first; j < end; ++j) out[j] = (out[j] - offset_[j]) * gain_[j];
    }
  }

  std::vector<py::array> arrays_;  // that the others point into
  size_t width_;
  const float *offset_, *gain_;
  std::vector<bool> is_quantity_;  // by column
  std::vector<Placed<model_number_encoding>> numbers_;
  std::vector<Placed<model_level_encoding>> levels_;
  std::vector<Placed<model_means_encoding>> means_;
  std::vector<Placed<model_grid_encoding>> grids_;
  std::vector<Placed<model_text_encoding>> texts_;
};

}  // namespace eigenmlp
