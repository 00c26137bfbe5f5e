/* Ops that read shapes, fill them, or move elements by position alone. */
#include "frontend/common/lower/lower.h"
#include "frontend/tflite/tflite.h"

static MopValue *
list_arg (MopCall *call, guint index)
{
  return mop_as_indices (call->b, mop_arg (call, index));
}

static MopValue *
translate_shape (MopBuilder *b, MopCall *call)
{
  MopValue *shape = mop_shape (b, mop_arg (call, 0));

  return mop_cast (b, call->row->variant ? mop_size (b, shape, 0) : shape,
                   mop_tflite_output_dtype (call, 0));
}

static MopValue *
translate_broadcast_args (MopBuilder *b, MopCall *call)
{
  MopValue *first = mop_arg (call, 0);

  return mop_lower_common_shape (b, first, mop_arg (call, 1));
}

static MopValue *
translate_fill (MopBuilder *b, MopCall *call)
{
  MopValue *number = mop_as_scalar (b, mop_arg (call, 1));

  return mop_broadcast (b, number, list_arg (call, 0), MOP_BROADCAST_NUMPY);
}

static MopValue *
translate_zeros_like (MopBuilder *b, MopCall *call)
{
  return mop_full (b, mop_shape (b, mop_arg (call, 0)), mop_arg (call, 0)->dtype, 0);
}

static MopValue *
translate_range (MopBuilder *b, MopCall *call)
{
  MopValue *start = mop_arg (call, 0), *stop = mop_arg (call, 1);

  return mop_range (b, start, stop, mop_arg (call, 2), start->dtype);
}

static MopValue *
translate_by_list (MopBuilder *b, MopCall *call)
{
  MopValue *operands[2] = { mop_arg (call, 0) };

  operands[1] = list_arg (call, 1);
  return mop_build (b, (MopOp)call->row->variant, operands, 2, NULL);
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
translate_squeeze (MopBuilder *b, MopCall *call)
{
  MopInts axes = mop_get_ints (call, "axes", MOP_NO_INTS);

  return mop_squeeze (b, mop_arg (call, 0), axes.n > 0 ? mop_vector (b, axes) : NULL);
}

/* Joining and cutting */

static MopValue *
translate_concatenation (MopBuilder *b, MopCall *call)
{
  return mop_tflite_activate (
      call, mop_concat (b, mop_args (call, 0), call->n_args, mop_get_int (call, "axis", 0)));
}

static MopValue *
translate_pack (MopBuilder *b, MopCall *call)
{
  return mop_lower_stack (b, mop_args (call, 0), call->n_args, mop_get_int (call, "axis", 0));
}

static MopValue *
translate_unpack (MopBuilder *b, MopCall *call)
{
  mop_lower_unstack (call, mop_arg (call, 0), call->n_outputs, mop_get_int (call, "axis", 0));
  return NULL;
}

static MopValue *
translate_split (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 1);

  return mop_give_siblings (
      call, mop_split (b, x, mop_index (b, mop_int_arg (call, 0)), call->n_outputs));
}

static MopValue *
translate_split_v (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *axis = mop_index (b, mop_int_arg (call, 2));

  return mop_give_siblings (call, mop_variadic_split (b, x, axis, list_arg (call, 1)));
}

static MopValue *
translate_slice (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *begin = list_arg (call, 1);

  return mop_lower_slice_by_size (b, x, begin, list_arg (call, 2));
}

static guint64
get_mask (MopCall *call, const char *name)
{
  return (guint32)mop_get_int (call, name, 0);
}

static MopValue *
translate_strided_slice (MopBuilder *b, MopCall *call)
{
  MopSliceMasks masks = { get_mask (call, "begin"), get_mask (call, "end"),
                          get_mask (call, "ellipsis"), get_mask (call, "new_axis"),
                          get_mask (call, "shrink_axis") };
  MopValue *x = mop_arg (call, 0), *begin = list_arg (call, 1), *end = list_arg (call, 2);

  if (mop_get_bool (call, "offset", FALSE))
    return mop_refuse (b, "ends that count from the beginnings are not supported");
  return mop_strided_slice (b, x, begin, end, list_arg (call, 3), masks);
}

static MopValue *
translate_pad (MopBuilder *b, MopCall *call)
{
  MopPadMode mode =
      mop_get_bool (call, "symmetric", FALSE) ? MOP_PAD_SYMMETRIC : (MopPadMode)call->row->variant;
  MopValue *x = mop_arg (call, 0), *margins = mop_arg (call, 1);

  return mop_lower_pad_by_pairs (b, x, margins, mop_optional_arg (call, 2), mode);
}

/* Reordering */

static MopValue *
translate_reverse (MopBuilder *b, MopCall *call)
{
  MopInts axes = mop_ints_arg (call, 1);
  MopValue *x = mop_arg (call, 0);

  for (guint i = 0; i < axes.n; i++)
    x = mop_flip (b, x, axes.at[i]);
  return x;
}

static MopValue *
translate_reverse_sequence (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_lower_reverse_sequence (b, x, mop_arg (call, 1), mop_get_int (call, "batch_dim", 0),
                                     mop_get_int (call, "seq_dim", 0));
}

static MopValue *
translate_depth_blocks (MopBuilder *b, MopCall *call)
{
  gint64 size = mop_get_int (call, "block_size", 0);
  MopValue *x = mop_enter_layout (b, mop_arg (call, 0), 4, TRUE);

  x = (call->row->variant ? mop_depth_to_space : mop_space_to_depth) (b, x, size, MOP_BLOCKS_FIRST);
  return mop_leave_layout (b, x, 4, TRUE);
}

static MopValue *
translate_batch_blocks (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *block = mop_arg (call, 1);

  return mop_lower_batch_blocks (b, (MopOp)call->row->variant, x, block, mop_arg (call, 2));
}

/* clang-format off */
const MopTranslator mop_tflite_shaping[] = {
  { "BATCH_TO_SPACE_ND", 0, translate_batch_blocks, MOP_OP_BatchToSpace },
  { "BROADCAST_ARGS",    0, translate_broadcast_args },
  { "BROADCAST_TO",      0, translate_by_list, MOP_OP_Broadcast },
  { "CONCATENATION",     0, translate_concatenation },
  { "DENSIFY",           0, mop_translate_identity },
  { "DEPTH_TO_SPACE",    0, translate_depth_blocks, TRUE },
  { "EXPAND_DIMS",       0, translate_by_list, MOP_OP_Unsqueeze },
  { "FILL",              0, translate_fill },
  { "MIRROR_PAD",        0, translate_pad, MOP_PAD_REFLECT },
  { "PACK",              0, translate_pack },
  { "PAD",               0, translate_pad, MOP_PAD_CONSTANT },
  { "PADV2",             0, translate_pad, MOP_PAD_CONSTANT },
  { "RANGE",             0, translate_range },
  { "RANK",              0, translate_shape, TRUE },
  { "RESHAPE",           0, translate_reshape },
  { "REVERSE_SEQUENCE",  0, translate_reverse_sequence },
  { "REVERSE_V2",        0, translate_reverse },
  { "SHAPE",             0, translate_shape },
  { "SLICE",             0, translate_slice },
  { "SPACE_TO_BATCH_ND", 0, translate_batch_blocks, MOP_OP_SpaceToBatch },
  { "SPACE_TO_DEPTH",    0, translate_depth_blocks },
  { "SPLIT",             0, translate_split },
  { "SPLIT_V",           0, translate_split_v },
  { "SQUEEZE",           0, translate_squeeze },
  { "STRIDED_SLICE",     0, translate_strided_slice },
  { "TILE",              0, translate_by_list, MOP_OP_Tile },
  { "TRANSPOSE",         0, translate_by_list, MOP_OP_Transpose },
  { "UNPACK",            0, translate_unpack },
  { "ZEROS_LIKE",        0, translate_zeros_like },
  { NULL },
};
/* clang-format on */
