/* Ops that read shapes, or move elements by position alone. */
#include "frontend/common/lower/arrays.h"
#include "frontend/tf/tf.h"

static MopValue *
indices_arg (MopCall *call, guint index)
{
  return mop_as_indices (call->b, mop_arg (call, index));
}

static MopValue *
translate_identities (MopBuilder *b, MopCall *call)
{
  for (guint i = 0; i < call->n_args; i++)
    mop_give_item (call, i, mop_item_arg (call, i));
  return NULL;
}

/* Shapes */

static MopValue *
as_out_type (MopCall *call, MopValue *x)
{
  return mop_cast (call->b, x, mop_get_dtype (call, "out_type", MOP_I32));
}

static MopValue *
translate_shapes (MopBuilder *b, MopCall *call)
{
  for (guint i = 0; i < call->n_args; i++)
    mop_give (call, i, as_out_type (call, mop_shape (b, mop_arg (call, i))));
  return NULL;
}

static MopValue *
translate_size (MopBuilder *b, MopCall *call)
{
  return as_out_type (
      call, mop_reduce_prod (b, mop_shape (b, mop_arg (call, 0)), MOP_VECTOR (b, 0), FALSE));
}

static MopValue *
translate_rank (MopBuilder *b, MopCall *call)
{
  return mop_cast (b, mop_size (b, mop_shape (b, mop_arg (call, 0)), 0), MOP_I32);
}

static MopValue *
translate_broadcast_args (MopBuilder *b, MopCall *call)
{
  MopValue *first = mop_arg (call, 0), *second = mop_arg (call, 1);

  return mop_lower_common_shape (b, first, second);
}

/* TensorFlow would fail on any other shape, so what this says of the rank can be believed. */
static MopValue *
translate_ensure_shape (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  const MopRawAttr *promised = mop_need_attr (call, "shape", MOP_RAW_SHAPE);

  if (!promised || mop_rank (x) >= 0 || promised->shape.rank < 0)
    return x;
  return mop_reshape (b, x, mop_vector (b, mop_repeat (b, 0, promised->shape.rank)), TRUE);
}

/* Views */

/* An op of x and a list of integers. */
static MopValue *
translate_with_list (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *list = indices_arg (call, 1);

  return mop_build (b, (MopOp)call->row->variant, (MopValue *[]){ x, list }, 2, NULL);
}

static MopValue *
translate_squeeze (MopBuilder *b, MopCall *call)
{
  MopInts axes = mop_get_ints (call, "squeeze_dims", MOP_NO_INTS);
  MopValue *x = mop_arg (call, 0);

  return axes.n > 0 ? mop_drop_axes (b, x, axes) : mop_squeeze (b, x, NULL);
}

/* Joining and cutting */

static MopValue *
translate_concat (MopBuilder *b, MopCall *call)
{
  gboolean axis_is_first = call->row->variant != 0;

  if (call->n_args < 2)
    return mop_fail (b, "there is nothing to join");
  return mop_concat (b, mop_args (call, axis_is_first), call->n_args - 1,
                     mop_int_arg (call, axis_is_first ? 0 : call->n_args - 1));
}

static MopValue *
translate_pack (MopBuilder *b, MopCall *call)
{
  return mop_lower_stack (b, mop_args (call, 0), call->n_args, mop_get_int (call, "axis", 0));
}

static MopValue *
translate_unpack (MopBuilder *b, MopCall *call)
{
  gint64 axis = mop_get_int (call, "axis", 0);

  mop_lower_unstack (call, mop_arg (call, 0), mop_need_int (call, "num"), axis);
  return NULL;
}

static MopValue *
translate_split (MopBuilder *b, MopCall *call)
{
  MopValue *axis = mop_index (b, mop_int_arg (call, 0));

  return mop_give_siblings (
      call, mop_split (b, mop_arg (call, 1), axis, mop_need_int (call, "num_split")));
}

static MopValue *
translate_split_v (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *lengths = indices_arg (call, 1);

  lengths = mop_reshape (b, lengths, MOP_VECTOR (b, mop_need_int (call, "num_split")), FALSE);
  return mop_give_siblings (
      call, mop_variadic_split (b, x, mop_index (b, mop_int_arg (call, 2)), lengths));
}

static MopValue *
translate_slice (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *begin = mop_arg (call, 1);

  return mop_lower_slice_by_size (b, x, begin, mop_arg (call, 2));
}

static MopValue *
translate_strided_slice (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *begin = mop_arg (call, 1), *end = mop_arg (call, 2);
  MopSliceMasks masks = {
    mop_get_int (call, "begin_mask", 0),       mop_get_int (call, "end_mask", 0),
    mop_get_int (call, "ellipsis_mask", 0),    mop_get_int (call, "new_axis_mask", 0),
    mop_get_int (call, "shrink_axis_mask", 0),
  };

  return mop_strided_slice (b, x, begin, end, mop_arg (call, 3), masks);
}

static MopValue *
translate_pad (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *margins = mop_arg (call, 1);
  MopPadMode mode = MOP_PAD_CONSTANT;

  if (call->row->variant)
    mode =
        mop_get_choice (call, "mode", "REFLECT SYMMETRIC", 0) ? MOP_PAD_SYMMETRIC : MOP_PAD_REFLECT;
  return mop_lower_pad_by_pairs (b, x, margins, mop_optional_arg (call, 2), mode);
}

/* Reordering */

/* Reverse has a flag for each axis, where ReverseV2 lists the axes. */
static MopValue *
translate_reverse (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopInts list = mop_ints_arg (call, 1);

  for (guint i = 0; i < list.n; i++)
    if (!call->row->variant || list.at[i])
      x = mop_flip (b, x, call->row->variant ? i : list.at[i]);
  return x;
}

static MopValue *
translate_reverse_sequence (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *lengths = mop_arg (call, 1);

  return mop_lower_reverse_sequence (b, x, lengths, mop_get_int (call, "batch_dim", 0),
                                     mop_need_int (call, "seq_dim"));
}

static MopValue *
translate_roll (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *shift = indices_arg (call, 1);

  return mop_roll (b, x, shift, indices_arg (call, 2));
}

static MopValue *
translate_depth_blocks (MopBuilder *b, MopCall *call)
{
  gboolean channels_last = mop_tf_is_channels_last (call);
  MopValue *x = mop_enter_layout (b, mop_arg (call, 0), 4, channels_last);

  x = (call->row->variant ? mop_depth_to_space : mop_space_to_depth) (
      b, x, mop_need_int (call, "block_size"), MOP_BLOCKS_FIRST);
  return mop_leave_layout (b, x, 4, channels_last);
}

static MopValue *
translate_batch_blocks (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopValue *block = call->n_args > 2
                        ? mop_arg (call, 1)
                        : mop_vector (b, mop_repeat (b, mop_need_int (call, "block_size"), 2));

  return mop_lower_batch_blocks (b, (MopOp)call->row->variant, x, block,
                                 mop_arg (call, call->n_args > 2 ? 2 : 1));
}

/* clang-format off */
const MopTranslator mop_tf_shaping[] = {
  { "BatchToSpace",          0, translate_batch_blocks, MOP_OP_BatchToSpace },
  { "BatchToSpaceND",        0, translate_batch_blocks, MOP_OP_BatchToSpace },
  { "BroadcastArgs",         0, translate_broadcast_args },
  { "BroadcastTo",           0, translate_with_list, MOP_OP_Broadcast },
  { "CheckNumerics",         0, mop_translate_identity, .harmless = "message" },
  { "CheckNumericsV2",       0, mop_translate_identity, .harmless = "message" },
  { "Concat",                0, translate_concat, TRUE },
  { "ConcatV2",              0, translate_concat },
  { "ConjugateTranspose",    0, translate_with_list, MOP_OP_Transpose },
  { "DebugGradientIdentity", 0, mop_translate_identity },
  { "DeepCopy",              0, mop_translate_identity },
  { "DepthToSpace",          0, translate_depth_blocks, TRUE },
  { "EnsureShape",           0, translate_ensure_shape },
  { "ExpandDims",            0, translate_with_list, MOP_OP_Unsqueeze },
  { "GuaranteeConst",        0, mop_translate_identity },
  { "Identity",              0, mop_translate_identity },
  { "IdentityN",             0, translate_identities },
  { "MirrorPad",             0, translate_pad, TRUE },
  { "Pack",                  0, translate_pack },
  { "Pad",                   0, translate_pad },
  { "PadV2",                 0, translate_pad },
  { "PreventGradient",       0, mop_translate_identity, .harmless = "message" },
  { "Print",                 0, mop_translate_identity, .harmless = "U message first_n summarize" },
  { "Rank",                  0, translate_rank },
  { "RefIdentity",           0, mop_translate_identity },
  { "Reshape",               0, translate_with_list, MOP_OP_Reshape },
  { "Reverse",               0, translate_reverse, TRUE },
  { "ReverseSequence",       0, translate_reverse_sequence },
  { "ReverseV2",             0, translate_reverse },
  { "Roll",                  0, translate_roll },
  { "Shape",                 0, translate_shapes },
  { "ShapeN",                0, translate_shapes },
  { "Size",                  0, translate_size },
  { "Slice",                 0, translate_slice, .harmless = "Index" },
  { "Snapshot",              0, mop_translate_identity },
  { "SpaceToBatch",          0, translate_batch_blocks, MOP_OP_SpaceToBatch },
  { "SpaceToBatchND",        0, translate_batch_blocks, MOP_OP_SpaceToBatch },
  { "SpaceToDepth",          0, translate_depth_blocks },
  { "Split",                 0, translate_split },
  { "SplitV",                0, translate_split_v },
  { "Squeeze",               0, translate_squeeze },
  { "StopGradient",          0, mop_translate_identity },
  { "StridedSlice",          0, translate_strided_slice, .harmless = "Index" },
  { "Tile",                  0, translate_with_list, MOP_OP_Tile },
  { "Transpose",             0, translate_with_list, MOP_OP_Transpose },
  { "Unpack",                0, translate_unpack },
  { "VariableShape",         0, translate_shapes },
  { NULL },
};
/* clang-format on */
