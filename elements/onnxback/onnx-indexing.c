/* Ops that read, write or compare indices in ways that ONNX's do not. */
#include "elements/onnxback/lowering.h"

static gboolean
get_axis (const MopMatch *m, guint index, gint64 *axis)
{
  gint rank = mop_rank (MOP_OPERAND (m, 0));

  if (rank == MOP_UNKNOWN_RANK || !mop_value_get_int (MOP_OPERAND (m, index), axis))
    return FALSE;
  *axis += *axis < 0 ? rank : 0;
  return TRUE;
}

/* Moves the @count axes from @first on to just after the first @after. */
static MopValue *
move_axes (MopBuilder *b, MopValue *x, gint64 first, gint64 count, gint64 after)
{
  for (gint64 i = 0; i < count; i++)
    x = mop_move_axis (b, x, mop_rank (x), first + i, after + i);
  return x;
}

static MopValue *
gather_in_batches (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = MOP_OPERAND (m, 0), *indices = MOP_OPERAND (m, 1);
  gint64 n_batch = MOP_ROOT_ATTRS (m, Gather)->batch_dims, axis;

  if (n_batch == 0 || mop_rank (indices) == MOP_UNKNOWN_RANK || !get_axis (m, 2, &axis))
    return NULL;
  n_batch += n_batch < 0 ? mop_rank (indices) : 0;
  x = mop_gather_nd (b, move_axes (b, x, axis, 1, n_batch),
                     mop_add_axes (b, indices, MOP_INTS (-1)), n_batch);
  return move_axes (b, x, mop_rank (indices), axis - n_batch, n_batch);
}

static MopValue *
scatter_slices (MopBuilder *b, const MopMatch *m)
{
  MopValue *indices = MOP_OPERAND (m, 1);
  gint64 axis;

  if (mop_rank (indices) == MOP_UNKNOWN_RANK || !get_axis (m, 3, &axis))
    return mop_refuse_for_onnx (b, m, "with a constant axis and known numbers of axes");

  MopValue *y = mop_scatter_nd_update (
      b, move_axes (b, MOP_OPERAND (m, 0), axis, 1, 0), mop_add_axes (b, indices, MOP_INTS (-1)),
      move_axes (b, MOP_OPERAND (m, 2), axis, mop_rank (indices), 0), MOP_SCATTER_NONE);

  return mop_move_axis (b, y, mop_rank (y), 0, axis);
}

static MopValue *
scatter_differences (MopBuilder *b, const MopMatch *m)
{
  if (MOP_ROOT_ATTRS (m, ScatterNDUpdate)->reduction != MOP_SCATTER_SUB)
    return NULL;
  return mop_scatter_nd_update (b, MOP_OPERAND (m, 0), MOP_OPERAND (m, 1),
                                mop_negative (b, MOP_OPERAND (m, 2)), MOP_SCATTER_SUM);
}

/* ONNX's always starts from the old elements, and takes no mean. */
static MopValue *
scatter_afresh (MopBuilder *b, const MopMatch *m)
{
  const MopScatterElementsUpdateAttrs *attrs = MOP_ROOT_ATTRS (m, ScatterElementsUpdate);

  if (attrs->reduction == MOP_SCATTER_NONE
      || (attrs->use_init_val && attrs->reduction != MOP_SCATTER_MEAN))
    return NULL;
  return mop_scatter_in_steps (b, MOP_OPERAND (m, 0), MOP_OPERAND (m, 1), MOP_OPERAND (m, 2),
                               MOP_OPERAND (m, 3), *attrs);
}

static MopValue *
roll (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = MOP_OPERAND (m, 0), *shifts = mop_as_indices (b, MOP_OPERAND (m, 1));
  MopValue *one = MOP_VECTOR (b, 1);
  MopInts axes;

  if (!mop_value_get_ints (MOP_OPERAND (m, 2), &axes))
    return mop_refuse_for_onnx (b, m, "with constant axes");
  for (guint i = 0; i < axes.n; i++)
    {
      MopValue *shift = mop_size_of (shifts, 0) == 1 ? shifts : mop_narrow (b, shifts, 0, i, i + 1);
      MopValue *size = mop_sizes (b, x, MOP_INTS (axes.at[i]));
      MopValue *cut = mop_floor_mod (b, mop_negative (b, shift), mop_maximum (b, size, one));

      x = MOP_CONCAT (b, axes.at[i], mop_slice_between (b, x, axes.at[i], cut, NULL),
                      mop_slice_between (b, x, axes.at[i], NULL, cut));
    }
  return x;
}

/* ONNX's has the batch and time as its first two axes. */
static MopValue *
reverse_sequence (MopBuilder *b, const MopMatch *m)
{
  const MopReverseSequenceAttrs *attrs = MOP_ROOT_ATTRS (m, ReverseSequence);
  gint64 first = MIN (attrs->batch_axis, attrs->seq_axis),
         second = MAX (attrs->batch_axis, attrs->seq_axis);
  MopValue *x = MOP_OPERAND (m, 0);
  gint rank = mop_rank (x);

  if (first == 0 && second == 1)
    return mop_decline (m, "ONNX has these axes");
  x = mop_move_axis (b, mop_move_axis (b, x, rank, first, 0), rank, second, 1);
  x = mop_reverse_sequence (b, x, MOP_OPERAND (m, 1), attrs->batch_axis != first,
                            attrs->seq_axis != first);
  return mop_move_axis (b, mop_move_axis (b, x, rank, 1, second), rank, 0, first);
}

static gboolean
crops (const MopValue *amounts)
{
  MopInts known = { 0 };

  if (mop_value_get_ints (amounts, &known))
    for (guint i = 0; i < known.n; i++)
      if (known.at[i] < 0)
        return TRUE;
  return FALSE;
}

/* ONNX has no symmetric padding, and ONNX Runtime reflects only what is left after cropping. */
static MopValue *
pad_by_gathering (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = MOP_OPERAND (m, 0);
  MopPadMode mode = MOP_ROOT_ATTRS (m, Pad)->pad_mode;
  gboolean repeats_edge = mode == MOP_PAD_SYMMETRIC;
  gboolean reflects_and_crops =
      mode == MOP_PAD_REFLECT && (crops (MOP_OPERAND (m, 1)) || crops (MOP_OPERAND (m, 2)));

  if (!(repeats_edge || reflects_and_crops) || mop_rank (x) == MOP_UNKNOWN_RANK)
    return NULL;
  for (gint axis = 0; axis < mop_rank (x); axis++)
    {
      MopValue *before =
          mop_take (b, mop_as_indices (b, MOP_OPERAND (m, 1)), mop_index (b, axis), 0);
      MopValue *after =
          mop_take (b, mop_as_indices (b, MOP_OPERAND (m, 2)), mop_index (b, axis), 0);
      MopValue *size = mop_size (b, x, axis);
      gint64 n_before, n_after;

      if (mop_value_get_int (before, &n_before) && mop_value_get_int (after, &n_after) && !n_before
          && !n_after)
        continue;

      MopValue *places = mop_range (b, mop_negative (b, before), mop_add (b, size, after),
                                    mop_index (b, 1), MOP_I64);
      MopValue *twice_the_end = mop_affine (b, size, 2, repeats_edge - 2);

      places = mop_maximum (b, places, mop_affine (b, places, -1, -repeats_edge));
      x = mop_take (b, x, mop_minimum (b, places, mop_subtract (b, twice_the_end, places)), axis);
    }
  return x;
}

/* ONNX's TopK sorts only by value. */
static MopValue *
sort_by_index (MopBuilder *b, const MopMatch *m)
{
  MopTopKAttrs attrs = *MOP_ROOT_ATTRS (m, TopK);
  MopValue *k = MOP_OPERAND (m, 1), *best, *places;

  if (attrs.sort != MOP_SORT_INDEX)
    return NULL;

  attrs.sort = MOP_SORT_VALUE;
  best = mop_build (b, MOP_OP_TopK, (MopValue *[]){ MOP_OPERAND (m, 0), k }, 2, &attrs);
  places = mop_lower_top (b, mop_sibling (b, best, 1), k, attrs.axis, MOP_TOP_MIN);
  best = mop_gather_elements (b, best, mop_sibling (b, places, 1), attrs.axis);
  return mop_replace_outputs (b, mop_root (m), (MopValue *[]){ best, places });
}

/* ONNX's Split has no length that stands for the rest. */
static MopValue *
list_lengths (MopBuilder *b, const MopMatch *m)
{
  MopNode *node = mop_root (m);
  MopValue *x = MOP_OPERAND (m, 0), *lengths = mop_as_indices (b, MOP_OPERAND (m, 2));
  MopDim known[MOP_SMALL_COUNT];
  MopInts list;
  gboolean has_rest = FALSE;

  if (mop_value_get_ints (lengths, &list))
    for (guint i = 0; i < list.n; i++)
      has_rest |= list.at[i] < 0;
  else if (!mop_value_is (lengths, MOP_OP_Relu))
    {
      gint n = mop_value_get_elements (lengths, known);

      has_rest = n < 0;
      for (gint i = 0; i < n; i++)
        has_rest |= known[i].min < 0;
    }
  if (!has_rest)
    return mop_decline (m, "every length is given");

  MopValue *size = mop_take (b, mop_shape (b, x), mop_as_scalar (b, MOP_OPERAND (m, 1)), 0);
  MopValue *rest =
      mop_subtract (b, size, mop_reduce_sum (b, mop_relu (b, lengths), MOP_VECTOR (b, 0), FALSE));
  MopValue *y = mop_rebuild_with_input (
      b, node, 2,
      mop_relu (b, mop_select (b, mop_less (b, lengths, mop_index (b, 0)), rest, lengths)));

  for (guint i = 1; i < node->n_outputs; i++)
    mop_replace (b, &node->outputs[i], mop_sibling (b, y, i));
  return y;
}

/* ONNX's Tile has as many repeats as axes. */
static MopValue *
repeat_every_axis (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = MOP_OPERAND (m, 0), *repeats = MOP_OPERAND (m, 1);
  gint64 n = mop_size_of (repeats, 0), missing = mop_rank (x) - n;

  if (mop_rank (x) == MOP_UNKNOWN_RANK || n < 0 || missing == 0)
    return NULL;
  if (missing < 0)
    return mop_tile (b, mop_unsqueeze (b, x, mop_axis_range (b, 0, -missing)), repeats);
  return mop_tile (
      b, x,
      MOP_CONCAT (b, 0, mop_vector (b, mop_repeat (b, 1, missing)), mop_as_indices (b, repeats)));
}

/* Comparisons with every place */

static MopValue *
one_hot (MopBuilder *b, const MopMatch *m)
{
  gint64 axis = MOP_ROOT_ATTRS (m, OneHot)->axis, rank = mop_rank (mop_root (m)->outputs);
  MopValue *places =
      mop_iota (b, mop_as_scalar (b, mop_cast (b, MOP_OPERAND (m, 1), MOP_I64)), MOP_I64);

  if (axis >= 0 && rank == MOP_UNKNOWN_RANK)
    return mop_refuse_for_onnx (b, m, "with a known number of axes");
  places = mop_unsqueeze (b, places, mop_axis_range (b, 1, axis < 0 ? -axis : rank - axis));

  MopValue *indices = mop_add_axes (b, mop_cast (b, MOP_OPERAND (m, 0), MOP_I64), MOP_INTS (axis));

  return mop_select (b, mop_equal (b, indices, places), MOP_OPERAND (m, 2), MOP_OPERAND (m, 3));
}

static MopValue *
eye (MopBuilder *b, const MopMatch *m)
{
  MopValue *numbers[3], *batch = MOP_OPERAND (m, 3);

  for (guint i = 0; i < 3; i++)
    numbers[i] = mop_as_scalar (b, mop_cast (b, MOP_OPERAND (m, i), MOP_I64));

  MopValue *rows =
      mop_add_axes (b, mop_add (b, mop_iota (b, numbers[0], MOP_I64), numbers[2]), MOP_INTS (1));
  MopValue *y = mop_cast (b, mop_equal (b, rows, mop_iota (b, numbers[1], MOP_I64)),
                          mop_root (m)->outputs->dtype);

  return batch
             ? mop_broadcast (b, y, MOP_CONCAT (b, 0, mop_as_indices (b, batch), mop_shape (b, y)),
                              MOP_BROADCAST_NUMPY)
             : y;
}

static MopValue *
bucketize (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_add_axes (b, MOP_OPERAND (m, 0), MOP_INTS (-1)), *bounds = MOP_OPERAND (m, 1);
  MopDType common = x->dtype == bounds->dtype ? x->dtype : MOP_F64;
  MopValue *past =
      (MOP_ROOT_ATTRS (m, Bucketize)->with_right_bound ? mop_greater : mop_greater_equal) (
          b, mop_cast (b, x, common), mop_cast (b, bounds, common));

  return mop_reduce_sum (b, mop_cast (b, past, mop_root (m)->outputs->dtype), MOP_VECTOR (b, -1),
                         FALSE);
}

static MopValue *
sum_segments (MopBuilder *b, const MopMatch *m)
{
  MopValue *table = MOP_OPERAND (m, 0), *ids = MOP_OPERAND (m, 2), *count = MOP_OPERAND (m, 3);
  MopValue *fallback = MOP_OPERAND (m, 4), *weights = MOP_OPERAND (m, 5);
  MopValue *rows = mop_take (b, table, MOP_OPERAND (m, 1), 0);

  if (weights)
    rows = mop_multiply (b, rows, mop_along_axis (b, weights, 0, mop_rank (table)));
  rows = mop_lower_segments (b, rows, ids, count, MOP_SCATTER_SUM, 0);
  if (!fallback)
    return rows;

  MopValue *used = mop_lower_segments (b, mop_full (b, mop_shape (b, ids), MOP_I64, 1), ids, count,
                                       MOP_SCATTER_SUM, 0);
  MopValue *filled =
      mop_logical_and (b, mop_equal (b, used, mop_index (b, 0)),
                       mop_greater_equal (b, fallback, mop_scalar_like (b, fallback, 0)));

  return mop_select (b, mop_along_axis (b, filled, 0, mop_rank (table)),
                     mop_take (b, table, fallback, 0), rows);
}

MOP_DEFINE_PASS (onnx_indexing, "onnx-indexing",
                 "Decompose the gathers, scatters and other indexing that ONNX lacks", MOP_LOWERING,
                 MOP_RULES ({ "Gather", gather_in_batches }, { "ScatterUpdate", scatter_slices },
                            { "ScatterNDUpdate", scatter_differences },
                            { "ScatterElementsUpdate", scatter_afresh }, { "Roll", roll },
                            { "TopK", sort_by_index }, { "ReverseSequence", reverse_sequence },
                            { "Pad", pad_by_gathering }, { "VariadicSplit", list_lengths },
                            { "OneHot", one_hot }, { "Eye", eye }, { "Tile", repeat_every_axis },
                            { "Bucketize", bucketize }, { "EmbeddingSegmentsSum", sum_segments }));
