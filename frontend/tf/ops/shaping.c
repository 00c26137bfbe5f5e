/* Ops that read shapes, or move elements by position alone. */
#include "frontend/tf/tf.h"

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

/* Movement */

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
translate_roll (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *shift = mop_as_indices (b, mop_arg (call, 1));

  return mop_roll (b, x, shift, mop_as_indices (b, mop_arg (call, 2)));
}

/* clang-format off */
const MopTranslator mop_tf_shaping[] = {
  { "BatchToSpace",          0, mop_tf_batch_blocks, MOP_OP_BatchToSpace },
  { "BatchToSpaceND",        0, mop_tf_batch_blocks, MOP_OP_BatchToSpace },
  { "BroadcastArgs",         0, mop_tf_broadcast_args },
  { "BroadcastTo",           0, mop_tf_with_list, MOP_OP_Broadcast },
  { "CheckNumerics",         0, mop_translate_identity, .harmless = "message" },
  { "CheckNumericsV2",       0, mop_translate_identity, .harmless = "message" },
  { "Concat",                0, translate_concat, TRUE },
  { "ConcatV2",              0, translate_concat },
  { "ConjugateTranspose",    0, mop_tf_with_list, MOP_OP_Transpose },
  { "DebugGradientIdentity", 0, mop_translate_identity },
  { "DeepCopy",              0, mop_translate_identity },
  { "DepthToSpace",          0, mop_tf_depth_blocks, MOP_OP_DepthToSpace },
  { "EnsureShape",           0, translate_ensure_shape },
  { "ExpandDims",            0, mop_tf_with_list, MOP_OP_Unsqueeze },
  { "GuaranteeConst",        0, mop_translate_identity },
  { "Identity",              0, mop_translate_identity },
  { "IdentityN",             0, translate_identities },
  { "MirrorPad",             0, mop_tf_pad, MOP_PAD_REFLECT },
  { "Pack",                  0, mop_tf_pack },
  { "Pad",                   0, mop_tf_pad, MOP_PAD_CONSTANT },
  { "PadV2",                 0, mop_tf_pad, MOP_PAD_CONSTANT },
  { "PreventGradient",       0, mop_translate_identity, .harmless = "message" },
  { "Print",                 0, mop_translate_identity, .harmless = "U message first_n summarize" },
  { "Rank",                  0, translate_rank },
  { "RefIdentity",           0, mop_translate_identity },
  { "Reshape",               0, mop_tf_with_list, MOP_OP_Reshape },
  { "Reverse",               0, mop_tf_reverse },
  { "ReverseSequence",       0, mop_tf_reverse_sequence },
  { "ReverseV2",             0, mop_tf_reverse },
  { "Roll",                  0, translate_roll },
  { "Shape",                 0, translate_shapes },
  { "ShapeN",                0, translate_shapes },
  { "Size",                  0, translate_size },
  { "Slice",                 0, mop_tf_slice, .harmless = "Index" },
  { "Snapshot",              0, mop_translate_identity },
  { "SpaceToBatch",          0, mop_tf_batch_blocks, MOP_OP_SpaceToBatch },
  { "SpaceToBatchND",        0, mop_tf_batch_blocks, MOP_OP_SpaceToBatch },
  { "SpaceToDepth",          0, mop_tf_depth_blocks, MOP_OP_SpaceToDepth },
  { "Split",                 0, mop_tf_split },
  { "SplitV",                0, mop_tf_split_v },
  { "Squeeze",               0, mop_tf_squeeze },
  { "StopGradient",          0, mop_translate_identity },
  { "StridedSlice",          0, mop_tf_strided_slice, .harmless = "Index" },
  { "Tile",                  0, mop_tf_with_list, MOP_OP_Tile },
  { "Transpose",             0, mop_tf_with_list, MOP_OP_Transpose },
  { "Unpack",                0, mop_tf_unpack },
  { "VariableShape",         0, translate_shapes },
  { NULL },
};
/* clang-format on */
