/* TfIdfVectorizer, on integer tokens. */
#include "frontend/onnx/onnx.h"

#define MAX_GRAM_LENGTH 16
#define MAX_SKIP 64
#define MAX_FEATURES (1 << 24)

enum
{
  TF,
  IDF,
  TF_IDF,
};

/* How often each of @grams, [count, n], occurs in each row of @tokens with this @stride. */
static MopValue *
count_strided (MopBuilder *b, MopValue *tokens, MopValue *grams, gint64 n, gint64 stride)
{
  MopValue *matches = NULL;

  for (gint64 i = 0; i < n; i++)
    {
      gint64 after = (n - 1 - i) * stride;
      MopValue *window = mop_narrow (b, tokens, -2, i * stride, after > 0 ? -after : G_MAXINT64);
      MopValue *equal = mop_equal (b, window, mop_take (b, grams, mop_index (b, i), 1));

      matches = matches ? mop_logical_and (b, matches, equal) : equal;
    }
  return mop_reduce_sum (b, mop_cast (b, matches, MOP_F32), MOP_VECTOR (b, -2), FALSE);
}

static MopValue *
count_grams (MopBuilder *b, MopValue *tokens, MopInts pool, gint64 n, gint64 max_skip)
{
  MopValue *grams = mop_reshape (b, mop_vector (b, pool), MOP_VECTOR (b, -1, n), FALSE);
  MopValue *total = count_strided (b, tokens, grams, n, 1);

  for (gint64 stride = 2; n > 1 && stride <= max_skip + 1; stride++)
    if ((n - 1) * stride < mop_dim_of (tokens, -2).max)
      total = mop_add (b, total, count_strided (b, tokens, grams, n, stride));
  return total;
}

/* The count of each n-gram of the pool, in its order; 0 for those of a length that is left out. */
static MopValue *
count_pool (MopBuilder *b, MopCall *call, MopValue *tokens, MopValue *rows)
{
  gint64 shortest = mop_need_int (call, "min_gram_length");
  gint64 longest = mop_need_int (call, "max_gram_length");
  gint64 max_skip = mop_need_int (call, "max_skip_count");
  MopInts pool = mop_need_ints (call, "pool_int64s"), starts = mop_need_ints (call, "ngram_counts");
  MopValue *parts[MAX_GRAM_LENGTH];
  guint n_parts = 0;

  if (starts.n > MAX_GRAM_LENGTH || max_skip > MAX_SKIP)
    return mop_refuse (b, "n-grams have at most %d tokens and skip at most %d", MAX_GRAM_LENGTH,
                       MAX_SKIP);
  for (gint64 n = 1; n <= starts.n; n++)
    {
      gint64 start = starts.at[n - 1], end = n < starts.n ? starts.at[n] : pool.n;

      if (start < 0 || end < start || end > pool.n || (end - start) % n != 0)
        return mop_fail (b, "'ngram_counts' does not fit the pool");
      if (end > start)
        parts[n_parts++] =
            n < shortest || n > longest
                ? mop_full (b, MOP_CONCAT (b, 0, rows, MOP_VECTOR (b, (end - start) / n)), MOP_F32,
                            0)
                : count_grams (b, tokens, (MopInts){ pool.at + start, end - start }, n, max_skip);
    }
  return mop_concat (b, parts, n_parts, -1);
}

/* Moves each count to its feature. Features that no n-gram has read a column of zeros. */
static MopValue *
place_counts (MopBuilder *b, MopValue *counts, MopValue *rows, MopInts features)
{
  g_autoptr (GArray) sources = g_array_new (FALSE, TRUE, sizeof (gint64));
  MopValue *zeros = mop_full (b, MOP_CONCAT (b, 0, rows, MOP_VECTOR (b, 1)), MOP_F32, 0);

  if (features.n != mop_size_of (counts, -1))
    return mop_fail (b, "'ngram_indexes' does not fit the pool");
  for (guint i = 0; i < features.n; i++)
    {
      if (features.at[i] < 0 || features.at[i] >= MAX_FEATURES)
        return mop_refuse (b, "there are at most %d features", MAX_FEATURES);
      g_array_set_size (sources, MAX (sources->len, features.at[i] + 1));
      if (g_array_index (sources, gint64, features.at[i]) != 0)
        return mop_refuse (b, "two n-grams share a feature");
      g_array_index (sources, gint64, features.at[i]) = i + 1;
    }
  counts = MOP_CONCAT (b, -1, zeros, counts);
  return mop_take (b, counts, mop_vector (b, (MopInts){ (gint64 *)sources->data, sources->len }),
                   -1);
}

static MopValue *
translate_tf_idf (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *rows = mop_size_range (b, x, 0, -1), *counts;
  guint mode = mop_get_choice (call, "mode", "TF IDF TFIDF", TF);
  MopFloats weights = mop_get_floats (call, "weights");

  if (mop_has_attr (call, "pool_strings"))
    return mop_refuse (b, "its tokens are strings");
  counts = count_pool (b, call, mop_add_axes (b, mop_cast (b, x, MOP_I64), MOP_INTS (-1)), rows);
  if (mode == IDF)
    counts = mop_minimum (b, counts, mop_scalar (b, MOP_F32, 1));
  if (mode != TF && weights.n > 0)
    counts = mop_multiply (b, counts, mop_float_vector (b, MOP_F32, weights));
  return place_counts (b, counts, rows, mop_need_ints (call, "ngram_indexes"));
}

const MopTranslator mop_onnx_counting[] = {
  { "TfIdfVectorizer", 9, translate_tf_idf },
  { NULL },
};
