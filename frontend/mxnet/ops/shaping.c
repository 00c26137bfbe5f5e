/* Ops that move or pick elements. */
#include "frontend/mxnet/mxnet.h"

/* Axes */

static MopValue *
translate_flatten (MopBuilder *b, MopCall *call)
{
  return mop_lower_rows (b, mop_arg (call, 0));
}

static MopValue *
translate_expand_dims (MopBuilder *b, MopCall *call)
{
  return mop_add_axes (b, mop_arg (call, 0), MOP_INTS (mop_need_int (call, "axis")));
}

static MopValue *
translate_squeeze (MopBuilder *b, MopCall *call)
{
  MopInts axes = mop_get_ints (call, "axis", MOP_NO_INTS);

  return mop_mxnet_no_scalar (
      b, mop_squeeze (b, mop_arg (call, 0), axes.n > 0 ? mop_vector (b, axes) : NULL));
}

static MopValue *
translate_transpose (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopInts axes = mop_get_ints (call, "axes", MOP_NO_INTS);
  gint rank = mop_need_rank (b, x);
  guint n = axes.n > 0 ? axes.n : (guint)rank;
  gint64 *order = mop_raw_new0 (call->model, gint64, n);

  for (guint i = 0; i < n; i++)
    order[i] = axes.n > 0 ? mop_need_axis (b, axes.at[i], rank) : n - 1 - i;
  return mop_transpose (b, x, mop_vector (b, (MopInts){ order, n }));
}

static MopValue *
translate_swap_axis (MopBuilder *b, MopCall *call)
{
  return mop_swap_axes (b, mop_arg (call, 0), mop_get_int (call, "dim1", 0),
                        mop_get_int (call, "dim2", 0));
}

static MopValue *
translate_blocks (MopBuilder *b, MopCall *call)
{
  return (call->row->variant ? mop_depth_to_space : mop_space_to_depth) (
      b, mop_arg (call, 0), mop_need_int (call, "block_size"), MOP_BLOCKS_FIRST);
}

/* Joining and parting */

static MopValue *
translate_concat (MopBuilder *b, MopCall *call)
{
  return mop_concat (b, mop_args (call, 0), call->n_args, mop_get_int (call, "dim", 1));
}

static MopValue *
translate_stack (MopBuilder *b, MopCall *call)
{
  return mop_lower_stack (b, mop_args (call, 0), call->n_args, mop_get_int (call, "axis", 0));
}

static MopValue *
translate_slice_channel (MopBuilder *b, MopCall *call)
{
  gint64 axis = mop_get_int (call, "axis", 1), n = mop_need_int (call, "num_outputs");
  gboolean squeezed = mop_get_bool (call, "squeeze_axis", FALSE);
  MopValue *first = mop_split (b, mop_arg (call, 0), mop_index (b, axis), n);

  for (guint i = 0; i < call->n_outputs && i < n; i++)
    if (mop_wants_output (call, i))
      {
        MopValue *part = mop_sibling (b, first, i);

        mop_give (call, i,
                  squeezed ? mop_mxnet_no_scalar (b, mop_drop_axes (b, part, MOP_INTS (axis)))
                           : part);
      }
  return NULL;
}

static gint64
entry_or (MopInts list, guint index, gint64 fallback)
{
  return index < list.n && list.at[index] != MOP_MXNET_NONE ? list.at[index] : fallback;
}

static MopValue *
translate_slice (MopBuilder *b, MopCall *call)
{
  MopInts begin = mop_need_ints (call, "begin"), end = mop_need_ints (call, "end");
  MopInts step = mop_get_ints (call, "step", MOP_NO_INTS);
  gint64 starts[MOP_MAX_RANK], stops[MOP_MAX_RANK], steps[MOP_MAX_RANK];
  guint n = begin.n;

  if (n > MOP_MAX_RANK || end.n != n)
    return mop_fail (b, "its begin has %u entries, and its end %u", begin.n, end.n);
  for (guint i = 0; i < n; i++)
    {
      steps[i] = entry_or (step, i, 1);
      starts[i] = entry_or (begin, i, steps[i] > 0 ? 0 : -1);
      stops[i] = entry_or (end, i, steps[i] > 0 ? G_MAXINT64 : -G_MAXINT64);
    }
  return mop_lower_indexing (b, mop_arg (call, 0), mop_vector (b, (MopInts){ starts, n }),
                             mop_vector (b, (MopInts){ stops, n }),
                             mop_vector (b, (MopInts){ steps, n }), (MopSliceMasks){ 0 });
}

static MopValue *
translate_slice_axis (MopBuilder *b, MopCall *call)
{
  return mop_narrow (b, mop_arg (call, 0), mop_need_int (call, "axis"),
                     mop_need_int (call, "begin"), mop_get_int (call, "end", G_MAXINT64));
}

static MopValue *
cut (MopBuilder *b, MopValue *x, MopValue *start, MopValue *sizes, MopInts axes)
{
  return mop_slice (b, x, start, mop_add (b, start, sizes),
                    mop_vector (b, mop_repeat (b, 1, axes.n)), mop_vector (b, axes));
}

/* An axis is counted on the first operand, even if the second has another rank. */
static MopValue *
translate_slice_like (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopInts listed = mop_get_ints (call, "axes", MOP_NO_INTS);
  gint rank = mop_need_rank (b, x);
  guint n = listed.n > 0 ? listed.n : (guint)rank;
  gint64 *axes = mop_raw_new0 (call->model, gint64, n);

  for (guint i = 0; i < n; i++)
    axes[i] = listed.n > 0 ? mop_need_axis (b, listed.at[i], rank) : i;
  return cut (b, x, mop_vector (b, mop_repeat (b, 0, n)),
              mop_sizes (b, mop_arg (call, 1), (MopInts){ axes, n }), (MopInts){ axes, n });
}

static MopValue *
translate_crop (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *like = mop_optional_arg (call, 1);
  MopInts axes = MOP_INTS (2, 3);
  MopValue *start = mop_vector (b, mop_get_ints (call, "offset", MOP_INTS (0, 0)));
  MopValue *sizes =
      like ? mop_sizes (b, like, axes) : mop_vector (b, mop_mxnet_need_sizes (call, "h_w", 2));

  if (mop_get_bool (call, "center_crop", FALSE))
    start = mop_divide (b, mop_subtract (b, mop_sizes (b, x, axes), sizes), mop_index (b, 2));
  return cut (b, x, start, sizes, axes);
}

static MopValue *
translate_pad (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopValue *pairs = mop_reshape (b, mop_vector (b, mop_need_ints (call, "pad_width")),
                                 MOP_VECTOR (b, -1, 2), FALSE);
  MopValue *value = mop_scalar_like (b, x, mop_get_float (call, "constant_value", 0));
  MopPadMode mode = mop_get_choice (call, "mode", "constant edge reflect", MOP_PAD_CONSTANT);

  return mop_pad (b, x, mop_take (b, pairs, mop_index (b, 0), 1),
                  mop_take (b, pairs, mop_index (b, 1), 1), mode == MOP_PAD_CONSTANT ? value : NULL,
                  mode);
}

/* Repeating */

static MopValue *
translate_tile (MopBuilder *b, MopCall *call)
{
  return mop_tile (b, mop_arg (call, 0), mop_vector (b, mop_need_ints (call, "reps")));
}

/* @x broadcast along @axes to the vector of @sizes. */
static MopValue *
stretch (MopBuilder *b, MopValue *x, MopInts axes, MopValue *sizes)
{
  gint rank = mop_need_rank (b, x);
  MopValue *target[MOP_MAX_RANK];

  for (gint i = 0; i < MAX (rank, 1); i++)
    target[i] = MOP_VECTOR (b, 1);
  for (guint i = 0; i < axes.n; i++)
    target[mop_need_axis (b, axes.at[i], rank)] = mop_take (b, sizes, MOP_VECTOR (b, i), 0);
  return mop_broadcast (b, x, mop_concat (b, target, rank, 0), MOP_BROADCAST_BIDIRECTIONAL);
}

static MopValue *
translate_repeat (MopBuilder *b, MopCall *call)
{
  MopValue *x =
      mop_has_attr (call, "axis") ? mop_arg (call, 0) : mop_as_vector (b, mop_arg (call, 0));
  gint64 axis = mop_mxnet_get_axis (call, x, 0);

  return mop_lower_repeat_each (b, x, axis,
                                mop_vector (b, mop_mxnet_need_sizes (call, "repeats", 1)));
}

static MopValue *
translate_broadcast_axis (MopBuilder *b, MopCall *call)
{
  return stretch (b, mop_arg (call, 0), mop_need_ints (call, "axis"),
                  mop_vector (b, mop_need_ints (call, "size")));
}

static MopValue *
translate_broadcast_like (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *like = mop_arg (call, 1);

  if (!mop_has_attr (call, "lhs_axes"))
    return mop_broadcast (b, x, mop_shape (b, like), MOP_BROADCAST_NUMPY);
  return stretch (b, x, mop_need_ints (call, "lhs_axes"),
                  mop_sizes (b, like, mop_need_ints (call, "rhs_axes")));
}

/* A size of 0 stays as it is. */
static MopValue *
translate_broadcast_to (MopBuilder *b, MopCall *call)
{
  MopValue *target =
      mop_maximum (b, mop_vector (b, mop_need_ints (call, "shape")), mop_index (b, 1));

  return mop_broadcast (b, mop_arg (call, 0), target, MOP_BROADCAST_BIDIRECTIONAL);
}

/* Reordering and picking */

static MopValue *
translate_roll (MopBuilder *b, MopCall *call)
{
  MopInts shift = mop_need_ints (call, "shift"), axes = mop_get_ints (call, "axis", MOP_NO_INTS);

  if (shift.n == 1 && axes.n > 1)
    shift = mop_repeat (b, shift.at[0], axes.n);
  return mop_lower_roll (b, mop_arg (call, 0), mop_vector (b, shift), axes);
}

/* Indices may be floats, and those out of range are clipped or wrap around. */
static MopValue *
pick (MopBuilder *b, MopValue *x, MopValue *indices, gint64 axis, gboolean wrap)
{
  MopValue *size = mop_cast (b, mop_size (b, x, axis), MOP_I32);

  indices = mop_cast (b, indices, MOP_I32);
  if (wrap)
    return mop_take (b, x, mop_floor_mod (b, indices, size), axis);
  indices = mop_maximum (b, indices, mop_scalar (b, MOP_I32, 0));
  return mop_take (b, x, mop_minimum (b, indices, mop_affine (b, size, 1, -1)), axis);
}

static MopValue *
translate_take (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return pick (b, x, mop_arg (call, 1), mop_mxnet_get_axis (call, x, 0),
               mop_get_choice (call, "mode", "clip wrap raise", 0) > 0);
}

static MopValue *
translate_embedding (MopBuilder *b, MopCall *call)
{
  MopValue *table = mop_arg (call, 1);
  MopShapeBuffer wanted, merged;

  mop_shape_buffer_init_sizes (
      &wanted, MOP_INTS (mop_need_int (call, "input_dim"), mop_need_int (call, "output_dim")));
  if (!mop_shape_merge (table->shape, mop_shape_of_buffer (&wanted), &merged))
    return mop_fail (b, "its weights, %s, do not fit its input_dim and output_dim",
                     mop_type_text (b, table));
  return pick (b, table, mop_arg (call, 0), 0, FALSE);
}

const MopTranslator mop_mxnet_shaping[] = {
  { "Concat", 0, translate_concat },
  { "Crop", 0, translate_crop, .harmless = "h_w" },
  { "Embedding", 0, translate_embedding, .harmless = "dtype sparse_grad" },
  { "Flatten", 0, translate_flatten },
  { "Pad", 0, translate_pad },
  { "SliceChannel", 0, translate_slice_channel },
  { "SwapAxis", 0, translate_swap_axis },
  { "_np_roll", 0, translate_roll },
  { "_rnn_param_concat", 0, translate_concat },
  { "broadcast_axis", 0, translate_broadcast_axis },
  { "broadcast_like", 0, translate_broadcast_like },
  { "broadcast_to", 0, translate_broadcast_to },
  { "depth_to_space", 0, translate_blocks, TRUE },
  { "expand_dims", 0, translate_expand_dims },
  { "repeat", 0, translate_repeat },
  { "reverse", 0, mop_translate_flip },
  { "slice", 0, translate_slice },
  { "slice_axis", 0, translate_slice_axis },
  { "slice_like", 0, translate_slice_like },
  { "space_to_depth", 0, translate_blocks, FALSE },
  { "squeeze", 0, translate_squeeze },
  { "stack", 0, translate_stack },
  { "take", 0, translate_take },
  { "tile", 0, translate_tile },
  { "transpose", 0, translate_transpose },
  { NULL },
};
