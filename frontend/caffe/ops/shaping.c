/* Layers that move, pick or sum up elements. */
#include "frontend/caffe/caffe.h"

static MopValue *
translate_split (MopBuilder *b, MopCall *call)
{
  for (guint i = 0; i < call->n_outputs; i++)
    mop_give (call, i, mop_caffe_bottom (call, 0));
  return NULL;
}

static MopValue *
translate_concat (MopBuilder *b, MopCall *call)
{
  gint64 axis = mop_get_int (call, "axis", mop_get_int (call, "concat_dim", 1));

  return mop_concat (b, mop_caffe_bottoms (call), MAX (mop_caffe_count_bottoms (call), 1), axis);
}

static MopValue *
translate_slice (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);
  MopValue *axis = mop_index (b, mop_get_int (call, "axis", mop_get_int (call, "slice_dim", 1)));
  MopInts points = mop_get_ints (call, "slice_point", MOP_NO_INTS);
  gint64 *lengths = mop_raw_new0 (call->model, gint64, points.n + 1);

  if (points.n == 0)
    return mop_give_siblings (call, mop_split (b, x, axis, call->n_outputs));
  if (points.n + 1 != call->n_outputs)
    return mop_fail (b, "it has %u of slice_point for %u tops", points.n, call->n_outputs);
  for (guint i = 0; i < points.n; i++)
    if ((lengths[i] = points.at[i] - (i > 0 ? points.at[i - 1] : 0)) <= 0)
      return mop_fail (b, "each slice_point must be above the one before");
  lengths[points.n] = -1;
  return mop_give_siblings (
      call, mop_variadic_split (b, x, axis, mop_vector (b, (MopInts){ lengths, points.n + 1 })));
}

static MopValue *
translate_flatten (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);
  gint64 first = mop_caffe_get_axis (call, "axis", x, 1);

  return mop_lower_flatten (b, x, first, mop_caffe_get_axis (call, "end_axis", x, -1) + 1);
}

/* The shape replaces `num_axes` axes from `axis`, which may be the place after the last one. */
static MopValue *
translate_reshape (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);
  gint rank = mop_need_rank (b, x);
  gint64 first = mop_need_axis (b, mop_get_int (call, "axis", 0), rank + 1);
  gint64 n = mop_get_int (call, "num_axes", -1);
  MopValue *target = MOP_CONCAT (b, 0, mop_vector (b, mop_repeat (b, 0, first)),
                                 mop_vector (b, mop_get_ints (call, "shape.dim", MOP_NO_INTS)));

  if (n < -1 || n > rank - first)
    return mop_fail (b, "its num_axes does not fit %s", mop_type_text (b, x));
  if (n != -1 && first + n < rank)
    target = MOP_CONCAT (b, 0, target, mop_size_range (b, x, first + n, rank));
  return mop_reshape (b, x, target, TRUE);
}

/* Axes that the order leaves out follow it. */
static MopValue *
translate_permute (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);
  MopInts given = mop_get_ints (call, "order", MOP_NO_INTS);
  gint rank = mop_need_rank (b, x);
  gint64 order[MOP_MAX_RANK];
  guint n = 0, taken = 0;

  for (; n < given.n; taken |= 1U << order[n++])
    {
      if (given.at[n] < 0 || given.at[n] >= rank || taken >> given.at[n] & 1)
        return mop_fail (b, "its order does not fit %s", mop_type_text (b, x));
      order[n] = given.at[n];
    }
  for (gint axis = 0; axis < rank; axis++)
    if (!(taken >> axis & 1))
      order[n++] = axis;
  return mop_permute (b, x, (MopInts){ order, n });
}

static MopValue *
translate_tile (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);
  gint64 repeats[MOP_MAX_RANK], axis = mop_caffe_get_axis (call, "axis", x, 1);
  gint64 tiles = mop_need_int (call, "tiles");
  gint rank = mop_need_rank (b, x);

  for (gint i = 0; i < rank; i++)
    repeats[i] = i == axis ? tiles : 1;
  return mop_tile (b, x, mop_vector (b, (MopInts){ repeats, rank }));
}

static MopValue *
translate_crop (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0), *like = mop_caffe_bottom (call, 1);
  gint64 first = mop_caffe_get_axis (call, "axis", x, 2);
  gint rank = mop_need_rank (b, x);
  MopInts offsets = mop_get_ints (call, "offset", MOP_INTS (0));
  guint n = rank - first;

  if (offsets.n == 1)
    offsets = mop_repeat (b, offsets.at[0], n);
  if (offsets.n != n || mop_need_rank (b, like) != rank)
    return mop_fail (b, "its offsets and its second bottom must fit %s", mop_type_text (b, x));
  for (guint i = 0; i < n; i++)
    if (offsets.at[i] < 0
        || offsets.at[i] > mop_dim_of (x, first + i).max - mop_dim_of (like, first + i).min)
      return mop_fail (b, "%s does not fit into %s at its offset", mop_type_text (b, like),
                       mop_type_text (b, x));

  MopValue *start = mop_vector (b, offsets);

  return mop_slice (b, x, start, mop_add (b, start, mop_size_range (b, like, first, rank)),
                    mop_vector (b, mop_repeat (b, 1, n)), mop_axis_range (b, first, rank));
}

static MopValue *
translate_shuffle_channel (MopBuilder *b, MopCall *call)
{
  return mop_shuffle_channels (b, mop_caffe_bottom (call, 0), 1, mop_get_int (call, "group", 1));
}

static MopValue *
translate_batch_reindex (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0);

  return mop_take (b, x, mop_cast (b, mop_caffe_bottom (call, 1), MOP_I32), 0);
}

/* The last bottom says which items of the others to keep. */
static MopValue *
translate_filter (MopBuilder *b, MopCall *call)
{
  MopValue *selector = mop_as_vector (b, mop_caffe_bottom (call, call->n_outputs));
  MopValue *kept = mop_as_vector (b, mop_non_zero (b, selector, MOP_I64));

  for (guint i = 0; i < call->n_outputs; i++)
    mop_give (call, i, mop_take (b, mop_caffe_bottom (call, i), kept, 0));
  return NULL;
}

static MopValue *
translate_reduction (MopBuilder *b, MopCall *call)
{
  enum
  {
    SUM,
    ASUM,
    SUMSQ,
    MEAN
  } kind = mop_caffe_get_enum (call, "operation", "SUM ASUM SUMSQ MEAN", 1, SUM);
  MopValue *x = mop_caffe_bottom (call, 0);
  MopValue *axes = mop_axes_from (b, x, mop_caffe_get_axis (call, "axis", x, 0));

  x = kind == ASUM ? mop_abs (b, x) : kind == SUMSQ ? mop_multiply (b, x, x) : x;
  return mop_affine (b, (kind == MEAN ? mop_reduce_mean : mop_reduce_sum) (b, x, axes, FALSE),
                     mop_get_float (call, "coeff", 1), 0);
}

/* Of equal elements Caffe puts the later first, so the search runs backwards. */
static MopValue *
find_largest (MopBuilder *b, MopValue *x, gint64 axis, gint64 k, MopValue **indices)
{
  MopValue *values = mop_top_k (b, mop_flip (b, x, axis), mop_index (b, k), axis, MOP_TOP_MAX,
                                MOP_SORT_VALUE, MOP_I64, TRUE);
  MopValue *last = mop_affine (b, mop_size (b, x, axis), 1, -1);

  *indices = mop_cast (b, mop_subtract (b, last, mop_sibling (b, values, 1)), x->dtype);
  return values;
}

/* With no axis it gives [batch, 1 or 2, k], and axes of 1 up to the input's rank. */
static MopValue *
translate_argmax (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_caffe_bottom (call, 0), *values, *indices;
  gboolean with_values = mop_get_bool (call, "out_max_val", FALSE);
  gint64 k = mop_get_int (call, "top_k", 1);
  MopValue *ones = mop_vector (b, mop_repeat (b, 1, MAX (mop_need_rank (b, x) - 3, 0)));

  if (mop_has_attr (call, "axis"))
    {
      values = find_largest (b, x, mop_caffe_get_axis (call, "axis", x, 0), k, &indices);
      return with_values ? values : indices;
    }
  values = find_largest (b, mop_lower_rows (b, x), 1, k, &indices);
  return mop_reshape (b, with_values ? MOP_CONCAT (b, 1, indices, values) : indices,
                      MOP_CONCAT (b, 0, MOP_VECTOR (b, 0, 1 + with_values, k), ones), TRUE);
}

static MopValue *
translate_dummy_data (MopBuilder *b, MopCall *call)
{
  const MopRawAttr *shape = mop_caffe_find_shape (call->node->attrs, 0);
  MopInts legacy = MOP_INTS (mop_get_int (call, "num", 0), mop_get_int (call, "channels", 0),
                             mop_get_int (call, "height", 0), mop_get_int (call, "width", 0));

  mop_get_choice (call, "data_filler.type", "constant", 0);
  return mop_full (b, mop_vector (b, shape ? shape->ints : legacy), MOP_F32,
                   mop_get_float (call, "data_filler.value", 0));
}

const MopTranslator mop_caffe_shaping[] = {
  { "ArgMax", 0, translate_argmax },
  { "BatchReindex", 0, translate_batch_reindex },
  { "Concat", 0, translate_concat },
  { "Crop", 0, translate_crop },
  { "DummyData", 0, translate_dummy_data, .harmless = "shape.dim" },
  { "Filter", 0, translate_filter },
  { "Flatten", 0, translate_flatten },
  { "Permute", 0, translate_permute },
  { "Reduction", 0, translate_reduction },
  { "Reshape", 0, translate_reshape },
  { "ShuffleChannel", 0, translate_shuffle_channel },
  { "Slice", 0, translate_slice },
  { "Split", 0, translate_split },
  { "Tile", 0, translate_tile },
  { NULL },
};
