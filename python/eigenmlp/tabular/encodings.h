/* From a row's values to the inputs of the networks. eigenmlp runs this same code.
 * Saved models depend on what it computes, so that must not change. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* Defines a search for how many of n rising values lie below x, which is all for NaN.
 * It has no branch to mispredict, since a table's values come in no order. */
#define MODEL_DEFINE_SEARCH(name, type)                                                \
  static inline size_t name(const type* rising, size_t n, type x) {                    \
    size_t below = 0;                                                                  \
    for (; n > 1; n -= n / 2) below += n / 2 & -(size_t)!(x <= rising[below + n / 2]); \
    return below + (n && !(x <= rising[below]));                                       \
  }
MODEL_DEFINE_SEARCH(model_count_below, double)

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
static inline void model_encode_number(const model_number_encoding* e, const double* values,
                                       float* out) {
  const double far = 1e6, x = (model_part(e->part, values[e->column]) - e->center) / e->spread;
  const float scaled = (float)(x != x ? 0 : x < -far ? -far : x > far ? far : x);
  *out++ = scaled / sqrtf(1 + scaled / 3 * (scaled / 3));
  if (e->marks_missing) *out++ = (float)(x != x);
  if (e->n_knots) {
    const size_t below = model_count_below(e->knots + 1, e->n_knots - 2, scaled);
    const float low = (float)e->knots[below], high = (float)e->knots[below + 1];
    const float fraction = (scaled - low) / (high - low);
    *out = (float)(int32_t)below + (fraction < 0 ? 0 : fraction > 1 ? 1 : fraction);
  }
}

typedef struct {
  size_t column;
  double n_own, unseen;
} model_level_encoding;

/* A category's position: its own, or the next, which the rarer ones share. -1 if it is unseen. */
static inline void model_encode_level(const model_level_encoding* e, const double* values,
                                      float* out) {
  const double code = values[e->column];
  *out = (float)(code == e->unseen ? -1 : code < e->n_own ? code : e->n_own);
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

static inline void model_encode_means(const model_means_encoding* e, const double* values,
                                      float* out) {
  const double key = model_key(e->columns, e->n_columns, values);
  size_t place = model_count_below(e->keys, e->n_keys - 1, key);
  place = e->keys[place] == key ? place : e->n_keys;
  for (size_t k = 0; k < e->width; ++k) out[k] = e->means[place * e->width + k];
}

typedef struct {
  size_t columns[2], n_borders[2];
  const double* borders[2];
  size_t width;
  const float* means; /* cells x width */
} model_grid_encoding;

/* A value on a border is in the cell below it, and a missing one is in the last. */
static inline void model_encode_grid(const model_grid_encoding* e, const double* values,
                                     float* out) {
  size_t cell = 0;
  for (size_t i = 0; i < 2; ++i) {
    cell *= e->n_borders[i] + 1;
    cell += model_count_below(e->borders[i], e->n_borders[i], values[e->columns[i]]);
  }
  for (size_t k = 0; k < e->width; ++k) out[k] = e->means[cell * e->width + k];
}
