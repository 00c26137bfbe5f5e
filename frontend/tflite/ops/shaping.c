/* Ops that read shapes, or move elements by position alone. Most are TensorFlow's own. */
#include "frontend/tflite/tflite.h"

static MopValue *
translate_shape (MopBuilder *b, MopCall *call)
{
  MopValue *shape = mop_shape (b, mop_arg (call, 0));

  return mop_cast (b, call->row->variant ? mop_size (b, shape, 0) : shape,
                   mop_tflite_output_dtype (call, 0));
}

/* The option counts unless the operand is a vector. In it, [0] stands for a scalar. */
static MopValue *
translate_reshape (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *target = mop_optional_arg (call, 1);
  MopInts sizes = mop_get_ints (call, "new_shape", MOP_NO_INTS);

  if (target && (mop_rank (target) == 1 || mop_rank (target) == MOP_UNKNOWN_RANK))
    target = mop_cast (b, target, MOP_I64);
  else
    target = mop_vector (b, mop_ints_equal (sizes, MOP_INTS (0)) ? MOP_NO_INTS : sizes);
  return mop_reshape (b, x, target, FALSE);
}

static MopValue *
translate_concatenation (MopBuilder *b, MopCall *call)
{
  return mop_tflite_activate (
      call, mop_concat (b, mop_args (call, 0), call->n_args, mop_get_int (call, "axis", 0)));
}

/* clang-format off */
const MopTranslator mop_tflite_shaping[] = {
  { "BATCH_TO_SPACE_ND", 0, mop_tf_batch_blocks, MOP_OP_BatchToSpace },
  { "BROADCAST_ARGS",    0, mop_tf_broadcast_args },
  { "BROADCAST_TO",      0, mop_tf_with_list, MOP_OP_Broadcast },
  { "CONCATENATION",     0, translate_concatenation },
  { "DENSIFY",           0, mop_translate_identity },
  { "DEPTH_TO_SPACE",    0, mop_tf_depth_blocks, MOP_OP_DepthToSpace },
  { "EXPAND_DIMS",       0, mop_tf_with_list, MOP_OP_Unsqueeze },
  { "FILL",              0, mop_tf_fill },
  { "MIRROR_PAD",        0, mop_tf_pad, MOP_PAD_REFLECT },
  { "PACK",              0, mop_tf_pack },
  { "PAD",               0, mop_tf_pad, MOP_PAD_CONSTANT },
  { "PADV2",             0, mop_tf_pad, MOP_PAD_CONSTANT },
  { "RANGE",             0, mop_tf_range },
  { "RANK",              0, translate_shape, TRUE },
  { "RESHAPE",           0, translate_reshape },
  { "REVERSE_SEQUENCE",  0, mop_tf_reverse_sequence },
  { "REVERSE_V2",        0, mop_tf_reverse },
  { "SHAPE",             0, translate_shape },
  { "SLICE",             0, mop_tf_slice },
  { "SPACE_TO_BATCH_ND", 0, mop_tf_batch_blocks, MOP_OP_SpaceToBatch },
  { "SPACE_TO_DEPTH",    0, mop_tf_depth_blocks, MOP_OP_SpaceToDepth },
  { "SPLIT",             0, mop_tf_split },
  { "SPLIT_V",           0, mop_tf_split_v },
  { "SQUEEZE",           0, mop_tf_squeeze },
  { "STRIDED_SLICE",     0, mop_tf_strided_slice, TRUE },
  { "TILE",              0, mop_tf_with_list, MOP_OP_Tile },
  { "TRANSPOSE",         0, mop_tf_with_list, MOP_OP_Transpose },
  { "UNPACK",            0, mop_tf_unpack },
  { "ZEROS_LIKE",        0, mop_tf_full_like, 0 },
  { NULL },
};
/* clang-format on */
