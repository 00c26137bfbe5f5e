/* Ops that join, repeat, pad or rearrange tensors. */
#include "frontend/pytorch/pytorch.h"

static MopTorchList
promoted_list (MopBuilder *b, MopCall *call, gint least_rank)
{
  MopTorchList list = mop_torch_list (call, "tensors");

  for (guint i = 0; i < list.n; i++)
    list.at[i] =
        mop_torch_raise_rank (b, mop_cast (b, list.at[i], mop_torch_dtype (call)), least_rank);
  return list;
}

/* An empty vector joins tensors of any rank. */
static MopValue *
join (MopBuilder *b, MopTorchList list, gint64 axis)
{
  guint n = 0;

  for (guint i = 0; i < list.n; i++)
    if (mop_rank (list.at[i]) != 1 || !mop_dim_same (mop_dim_of (list.at[i], 0), mop_dim (0)))
      list.at[n++] = list.at[i];
  return n <= 1 ? list.at[0] : mop_concat (b, list.at, n, axis);
}

static MopValue *
translate_cat (MopBuilder *b, MopCall *call)
{
  return join (b, promoted_list (b, call, 1), mop_need_int (call, "dim"));
}

static MopValue *
translate_hstack (MopBuilder *b, MopCall *call)
{
  MopTorchList list = promoted_list (b, call, 1);

  return join (b, list, mop_rank (list.at[0]) > 1);
}

static MopValue *
translate_vstack (MopBuilder *b, MopCall *call)
{
  return join (b, promoted_list (b, call, 2), 0);
}

/* Along the axis in the variant: vectors become columns, and matrices planes. */
static MopValue *
translate_stack_across (MopBuilder *b, MopCall *call)
{
  gint axis = (gint)call->row->variant;
  MopTorchList list = promoted_list (b, call, axis);

  for (guint i = 0; i < list.n; i++)
    if (mop_rank (list.at[i]) == axis)
      list.at[i] = mop_add_axes (b, list.at[i], MOP_INTS (axis));
  return join (b, list, axis);
}

static MopValue *
translate_stack (MopBuilder *b, MopCall *call)
{
  MopTorchList list = promoted_list (b, call, 0);

  return mop_lower_stack (
      b, list.at, list.n,
      mop_need_axis (b, mop_need_int (call, "dim"), mop_need_rank (b, list.at[0]) + 1));
}

static MopValue *
translate_repeat (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *repeats = mop_torch_vector (call, "repeats");

  return mop_size_of (repeats, 0) == 0 ? x : mop_tile (b, x, repeats);
}

/* 0, 0, 1, 2, 2, 2 for the @counts 2, 1, 3. */
static MopValue *
repeat_places (MopBuilder *b, MopValue *counts)
{
  MopValue *ends = mop_cum_sum (b, counts, mop_index (b, 0), FALSE, FALSE);
  MopValue *places = mop_iota (b, mop_reduce_sum (b, counts, MOP_VECTOR (b, 0), FALSE), MOP_I64);

  return mop_torch_count_below (b, ends, places, TRUE);
}

static MopValue *
translate_repeat_interleave (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_optional (call, "self"),
           *repeats = mop_torch_arg_as (call, "repeats", MOP_I64);
  gint64 axis;

  if (!x)
    return repeat_places (b, repeats);
  x = mop_has_attr (call, "dim") ? x : mop_as_vector (b, x);
  axis = mop_has_attr (call, "dim") ? mop_torch_axis (call, "dim", x) : 0;
  if (!mop_dim_is (mop_shape_count (repeats->shape), 1))
    return mop_take (b, x, repeat_places (b, repeats), axis);
  return mop_lower_repeat_each (b, x, axis, repeats);
}

static MopValue *
translate_flip (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");
  MopInts axes = mop_get_ints (call, "dims", MOP_INTS (call->row->variant));

  for (guint i = 0; i < axes.n && mop_rank (x) != 0; i++)
    x = mop_flip (b, x, mop_need_axis (b, axes.at[i], mop_need_rank (b, x)));
  return x;
}

static MopValue *
translate_rot90 (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");
  MopInts axes = mop_get_ints (call, "dims", MOP_INTS (0, 1));
  gint64 turns = mop_torch_int (call, "k") & 3;

  if (axes.n != 2)
    return mop_fail (b, "it rotates in a plane of two axes, not %u", axes.n);
  if (turns == 1 || turns == 2)
    x = mop_flip (b, x, mop_need_axis (b, axes.at[1], mop_need_rank (b, x)));
  if (turns >= 2)
    x = mop_flip (b, x, mop_need_axis (b, axes.at[0], mop_need_rank (b, x)));
  return turns % 2 ? mop_torch_move_axes (b, x, axes, MOP_INTS (axes.at[1], axes.at[0])) : x;
}

static MopValue *
translate_roll (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *shifts = mop_torch_vector (call, "shifts");

  return mop_lower_roll (b, x, shifts, mop_torch_ints (call, "dims"));
}

/* Padding. The amounts come in pairs, from the last axis back. */

#define PAD_CIRCULAR (MOP_PAD_REFLECT + 1)

static MopValue *
translate_pad (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *margins[2][MOP_MAX_RANK];
  guint mode =
      mop_get_choice (call, "mode", "constant replicate reflect circular", call->row->variant);
  gint rank = mop_need_rank (b, x);
  MopTorchList amounts;

  if (mop_torch_optionals (call, "pad").n == 0)
    return x;
  amounts = mop_torch_list (call, "pad");
  if (amounts.n % 2 != 0 || amounts.n > 2 * (guint)rank)
    return mop_fail (b, "%u amounts cannot pad %s", amounts.n, mop_type_text (b, x));
  for (guint i = 0; i < 2 * (guint)rank; i++)
    margins[i % 2][rank - 1 - i / 2] =
        mop_as_indices (b, i < amounts.n ? amounts.at[i] : mop_index (b, 0));

  MopValue *before = mop_concat (b, margins[0], rank, 0),
           *after = mop_concat (b, margins[1], rank, 0);

  if (mode == PAD_CIRCULAR)
    return mop_lower_wrapping_pad (b, x, before, after);
  return mop_pad (b, x, before, after,
                  mode == MOP_PAD_CONSTANT ? mop_torch_optional_as (call, "value", x->dtype) : NULL,
                  mode);
}

/* Blocks */

static MopValue *
translate_pixel_shuffle (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *y = mop_torch_raise_rank (b, x, 4);
  gint rank = mop_rank (x);

  y = mop_lower_flatten (b, y, 0, mop_rank (y) - 3);
  y = (call->row->variant == MOP_OP_DepthToSpace ? mop_depth_to_space : mop_space_to_depth) (
      b, y, mop_need_int (call, "factor"), MOP_DEPTH_FIRST);
  return rank == 4
             ? y
             : mop_reshape (b, y,
                            mop_replace_sizes (b, x, rank - 3, rank, mop_size_range (b, y, 1, 4)),
                            FALSE);
}

static MopValue *
translate_channel_shuffle (MopBuilder *b, MopCall *call)
{
  return mop_shuffle_channels (b, mop_torch_arg (call, "self"), 1, mop_torch_int (call, "groups"));
}

static MopValue *
translate_diff (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"),
           *before = mop_torch_optional_as (call, "prepend", mop_torch_dtype (call)),
           *after = mop_torch_optional_as (call, "append", mop_torch_dtype (call));
  gint64 axis = mop_torch_axis (call, "dim", x), n = mop_need_int (call, "n");

  if (n > MOP_SMALL_COUNT)
    return mop_refuse (b, "at most %d differences are taken in a row", MOP_SMALL_COUNT);
  x = mop_cast (b, x, mop_torch_dtype (call));
  x = before ? MOP_CONCAT (b, axis, before, x) : x;
  x = after ? MOP_CONCAT (b, axis, x, after) : x;
  for (; n > 0; n--)
    {
      MopValue *later = mop_narrow (b, x, axis, 1, G_MAXINT64);

      x = mop_lower_wrapping (b, x->dtype == MOP_BOOLEAN ? MOP_OP_LogicalXor : MOP_OP_Subtract,
                              later, mop_narrow (b, x, axis, 0, -1));
    }
  return x;
}

/* clang-format off */
const MopTranslator mop_torch_joining_rows[] = {
  MOP_TORCH_ROW ("_pad_circular", translate_pad, PAD_CIRCULAR, "self pad"),
  MOP_TORCH_ROW ("cat", translate_cat, 0, "tensors dim=0", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("channel_shuffle", translate_channel_shuffle, 0, "self groups"),
  MOP_TORCH_ROW ("column_stack", translate_stack_across, 1, "tensors", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("concat", translate_cat, 0, "tensors dim=0", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("concatenate", translate_cat, 0, "tensors dim=0", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("constant_pad_nd", translate_pad, MOP_PAD_CONSTANT, "self pad value=0"),
  MOP_TORCH_ROW ("diff", translate_diff, 0, "self n=1 dim=-1 prepend append"),
  MOP_TORCH_ROW ("dstack", translate_stack_across, 2, "tensors", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("flip", translate_flip, 0, "self dims", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("fliplr", translate_flip, 1, "self", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("flipud", translate_flip, 0, "self", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("hstack", translate_hstack, 0, "tensors", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("pad", translate_pad, 0, "self pad mode=constant value"),
  MOP_TORCH_ROW ("pixel_shuffle", translate_pixel_shuffle, MOP_OP_DepthToSpace,
      "self factor|upscale_factor"),
  MOP_TORCH_ROW ("pixel_unshuffle", translate_pixel_shuffle, MOP_OP_SpaceToDepth,
      "self factor|downscale_factor"),
  MOP_TORCH_ROW ("reflection_pad1d", translate_pad, MOP_PAD_REFLECT, "self pad|padding"),
  MOP_TORCH_ROW ("reflection_pad2d", translate_pad, MOP_PAD_REFLECT, "self pad|padding"),
  MOP_TORCH_ROW ("reflection_pad3d", translate_pad, MOP_PAD_REFLECT, "self pad|padding"),
  MOP_TORCH_ROW ("repeat", translate_repeat, 0, "self repeats", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("repeat_interleave", translate_repeat_interleave, 0,
      "self repeats dim output_size", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("replication_pad1d", translate_pad, MOP_PAD_EDGE, "self pad|padding"),
  MOP_TORCH_ROW ("replication_pad2d", translate_pad, MOP_PAD_EDGE, "self pad|padding"),
  MOP_TORCH_ROW ("replication_pad3d", translate_pad, MOP_PAD_EDGE, "self pad|padding"),
  MOP_TORCH_ROW ("roll", translate_roll, 0, "self shifts dims", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("rot90", translate_rot90, 0, "self k=1 dims", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("row_stack", translate_vstack, 0, "tensors", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("stack", translate_stack, 0, "tensors dim=0", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("tile", translate_repeat, 0, "self repeats|dims", MOP_TORCH_MOVES),
  MOP_TORCH_ROW ("vstack", translate_vstack, 0, "tensors", MOP_TORCH_MOVES),
  { NULL },
};
/* clang-format on */
