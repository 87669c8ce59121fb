/* From a row's values to the inputs of the networks. eigenmlp runs this same code.
 * Saved models depend on what it computes, so that must not change. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* Defines a search for how many of n rising values lie below each x, which is all for NaN.
 * It has no branch to mispredict, since a table's values come in no order. Each step waits for the
 * last, so several searches go in step. */
#define MODEL_DEFINE_SEARCH(name, type)                                                     \
  static inline void name##_each(const type* rising, size_t n, const type* x, size_t count, \
                                 size_t* below) {                                           \
    for (size_t i = 0; i < count; ++i) below[i] = 0;                                        \
    for (; n > 0; n /= 2) {                                                                 \
      const size_t half = n - n / 2;                                                        \
      for (size_t i = 0; i < count; ++i)                                                    \
        below[i] += half & -(size_t)!(x[i] <= rising[below[i] + half - 1]);                 \
    }                                                                                       \
  }                                                                                         \
  static inline size_t name(const type* rising, size_t n, type x) {                         \
    size_t below;                                                                           \
    name##_each(rising, n, &x, 1, &below);                                                  \
    return below;                                                                           \
  }
MODEL_DEFINE_SEARCH(model_count_below, double)

/* Up to MODEL_BATCH rows, whose values and whose inputs lie so far apart. */
enum { MODEL_BATCH = 16 };
typedef struct {
  size_t rows, value_step, out_step;
} model_batch;

enum { MODEL_VALUE, MODEL_DAY_OF_YEAR, MODEL_WEEKDAY, MODEL_TIME_OF_DAY };

static inline double model_remainder(double x, double period) {
  return x - floor(x / period) * period;
}

/* A number itself, or a part of a date in seconds. The first day of 1970 was a Thursday. */
static inline double model_part(int part, double x) {
  switch (part) {
    case MODEL_DAY_OF_YEAR:
      return model_remainder(floor(x / 86400), 365.2425);
    case MODEL_WEEKDAY:
      return model_remainder(floor(x / 86400) + 3, 7);
    case MODEL_TIME_OF_DAY:
      return model_remainder(x, 86400);
    default:
      return x;
  }
}

typedef struct {
  size_t column;
  int part, marks_missing;
  double center, spread;
  size_t n_knots;      /* none, or two and more */
  const double* knots; /* each a float's value */
} model_number_encoding;

/* Its value, scaled and softly clipped; whether it is missing; and its position among the knots.
 * A missing value is taken as the center. */
static inline void model_encode_number(const model_number_encoding* e, model_batch batch,
                                       const double* values, float* out) {
  double scaled[MODEL_BATCH];
  size_t below[MODEL_BATCH];
  for (size_t i = 0; i < batch.rows; ++i, values += batch.value_step) {
    const double cap = 1e6, x = (model_part(e->part, values[e->column]) - e->center) / e->spread;
    const float own = (float)(x != x ? 0 : x < -cap ? -cap : x > cap ? cap : x);
    scaled[i] = own;
    out[i * batch.out_step] = own / sqrtf(1 + own / 3 * (own / 3));
    if (e->marks_missing) out[i * batch.out_step + 1] = (float)(x != x);
  }
  if (!e->n_knots) return;
  model_count_below_each(e->knots + 1, e->n_knots - 2, scaled, batch.rows, below);
  for (size_t i = 0; i < batch.rows; ++i) {
    const float low = (float)e->knots[below[i]], high = (float)e->knots[below[i] + 1];
    const float fraction = ((float)scaled[i] - low) / (high - low);
    out[i * batch.out_step + 1 + (size_t)e->marks_missing] =
        (float)(int32_t)below[i] + (fraction < 0   ? 0
                                    : fraction > 1 ? 1
                                                   : fraction);
  }
}

typedef struct {
  size_t column;
  double n_own, unseen;
} model_level_encoding;

/* A category's position: its own, or the next, which the rarer ones share. -1 if it is unseen. */
static inline void model_encode_level(const model_level_encoding* e, model_batch batch,
                                      const double* values, float* out) {
  for (size_t i = 0; i < batch.rows; ++i) {
    const double code = values[i * batch.value_step + e->column];
    out[i * batch.out_step] = (float)(code == e->unseen ? -1 : code < e->n_own ? code : e->n_own);
  }
}

/* One number for the values of some columns. Amounts that are equal as floats are one value.
 * Several categories give the top 53 bits of a hash of their codes, which a double holds. */
static inline double model_key(const size_t* columns, size_t n_columns, const double* values) {
  uint64_t hash = 0;
  if (n_columns == 1) return (float)values[columns[0]];
  for (size_t i = 0; i < n_columns; ++i) {
    hash = (hash + (uint64_t)(int64_t)values[columns[i]]) * 0x9E3779B97F4A7C15u;
  }
  return (double)(int64_t)(hash >> 11);
}

typedef struct {
  size_t n_columns;
  const size_t* columns;
  size_t n_keys, width;
  const double* keys;
  const float* means; /* (n_keys + 1) x width, the last for any other key */
} model_means_encoding;

static inline void model_encode_means(const model_means_encoding* e, model_batch batch,
                                      const double* values, float* out) {
  double keys[MODEL_BATCH];
  size_t below[MODEL_BATCH];
  for (size_t i = 0; i < batch.rows; ++i)
    keys[i] = model_key(e->columns, e->n_columns, values + i * batch.value_step);
  model_count_below_each(e->keys, e->n_keys - 1, keys, batch.rows, below);
  for (size_t i = 0; i < batch.rows; ++i, out += batch.out_step) {
    const size_t place = e->keys[below[i]] == keys[i] ? below[i] : e->n_keys;
    for (size_t k = 0; k < e->width; ++k) out[k] = e->means[place * e->width + k];
  }
}

typedef struct {
  size_t columns[2], n_borders[2];
  const double* borders[2];
  size_t width;
  const float* means; /* cells x width */
} model_grid_encoding;

/* A value on a border is in the cell below it, and a missing one is in the last. */
static inline void model_encode_grid(const model_grid_encoding* e, model_batch batch,
                                     const double* values, float* out) {
  double x[MODEL_BATCH];
  size_t below[2][MODEL_BATCH];
  for (size_t side = 0; side < 2; ++side) {
    for (size_t i = 0; i < batch.rows; ++i) x[i] = values[i * batch.value_step + e->columns[side]];
    model_count_below_each(e->borders[side], e->n_borders[side], x, batch.rows, below[side]);
  }
  for (size_t i = 0; i < batch.rows; ++i, out += batch.out_step) {
    const size_t cell = below[0][i] * (e->n_borders[1] + 1) + below[1][i];
    for (size_t k = 0; k < e->width; ++k) out[k] = e->means[cell * e->width + k];
  }
}
