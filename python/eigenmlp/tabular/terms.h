/* From a text to the inputs of the networks. It follows encodings.h, and must not change either.
 *
 * A word is a run of letters, or one character that stands alone. The text becomes its words with
 * one space around each, and a term is a span of that: a word, two neighbouring words, or for short
 * texts any 3 or 4 characters. */
enum { MODEL_SPACE, MODEL_LETTER, MODEL_ALONE };

MODEL_DEFINE_SEARCH(model_count_below32, uint32_t)

/* How many values `spaced` and `hashes` below may need, for a text of so many code points. */
#define MODEL_SPACED_ROOM(length) (2 * (length) + 1)
#define MODEL_HASHES_ROOM(length) (3 * MODEL_SPACED_ROOM(length))

/* `role` tells a code point's. Returns the length of `spaced`. */
static inline size_t model_space_words(const uint32_t* points, size_t length, int (*role)(uint32_t),
                                       uint32_t* spaced) {
  size_t n = 0;
  spaced[n++] = ' ';
  for (size_t i = 0; i < length; ++i) {
    const int own = role(points[i]);
    if (own != MODEL_LETTER && spaced[n - 1] != ' ') spaced[n++] = ' ';
    if (own != MODEL_SPACE) spaced[n++] = points[i];
    if (own == MODEL_ALONE) spaced[n++] = ' ';
  }
  if (spaced[n - 1] != ' ') spaced[n++] = ' ';
  return n;
}

/* The top half of (the sum of c[i] * base^i) * base^8, modulo 2^64. */
static inline uint32_t model_hash(const uint32_t* c, size_t length) {
  const uint64_t base = 0x9E3779B97F4A7C15u, base4 = base * base * base * base;
  uint64_t sum = 0;
  while (length--) sum = sum * base + c[length];
  return (uint32_t)(sum * (base4 * base4) >> 32);
}

/* Returns the number of terms. */
static inline size_t model_hash_terms(const uint32_t* spaced, size_t length, int with_pairs,
                                      int with_pieces, uint32_t* hashes) {
  size_t n = 0, word = 0, pair = 0; /* the spaces that begin them */
  for (size_t i = 1; i < length; ++i) {
    if (with_pieces && i >= 2) hashes[n++] = model_hash(spaced + i - 2, 3);
    if (with_pieces && i >= 3) hashes[n++] = model_hash(spaced + i - 3, 4);
    if (spaced[i] != ' ') continue;
    hashes[n++] = model_hash(spaced + word, i + 1 - word);
    if (with_pairs && word) hashes[n++] = model_hash(spaced + pair, i + 1 - pair);
    pair = word;
    word = i;
  }
  return n;
}

typedef struct {
  size_t column;
  int with_pieces;
  size_t n_terms, n_scores;
  const uint32_t* hashes; /* rising */
  const float* rarity;
  const float* weights; /* n_terms x n_scores */
} model_text_encoding;

/* log(1 + the text's length), and the scores of its n terms, whose hashes are sorted. A known term
 * counts (1 + log(its count)) * its rarity, in a bag that is scaled to a length of 1. */
static inline void model_encode_text(const model_text_encoding* e, size_t length,
                                     const uint32_t* hashes, size_t n, float* out) {
  float squares = 0;
  *out++ = log1pf((float)length);
  for (size_t k = 0; k < e->n_scores; ++k) out[k] = 0;
  for (size_t i = 0, count; i < n && e->n_terms; i += count) {
    const size_t term = model_count_below32(e->hashes, e->n_terms - 1, hashes[i]);
    for (count = 1; i + count < n && hashes[i + count] == hashes[i];) ++count;
    float amount = e->rarity[term] * (float)(e->hashes[term] == hashes[i]);
    if (count > 1) amount *= 1 + logf((float)count);
    squares += amount * amount;
    for (size_t k = 0; k < e->n_scores; ++k) out[k] += amount * e->weights[term * e->n_scores + k];
  }
  for (size_t k = 0; k < e->n_scores && squares > 0; ++k) out[k] /= sqrtf(squares);
}
