/* Ops that read or write elements by index. */
#include "frontend/common/lower/arrays.h"
#include "frontend/onnx/onnx.h"

static MopValue *
translate_gather (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_take (b, x, mop_arg (call, 1), mop_get_int (call, "axis", 0));
}

static MopValue *
translate_gather_nd (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gint64 batch_dims = mop_get_int (call, "batch_dims", 0);

  return mop_gather_nd (b, x, mop_arg (call, 1), batch_dims);
}

static MopValue *
scatter (MopBuilder *b, MopCall *call, MopValue *x, MopValue *updates,
         MopScatterReduction reduction)
{
  MopValue *indices = mop_arg (call, 1);

  if (call->row->variant == MOP_OP_ScatterNDUpdate)
    return mop_scatter_nd_update (b, x, indices, updates, reduction);
  return mop_scatter_elements_update (
      b, x, indices, updates, mop_index (b, mop_get_int (call, "axis", 0)), reduction, TRUE);
}

static MopValue *
ones_like (MopBuilder *b, MopValue *x)
{
  return mop_full (b, mop_shape (b, x), x->dtype, 1);
}

static MopValue *
translate_scatter (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *updates = mop_arg (call, 2), *sums, *counts;
  MopScatterReduction reduction =
      mop_get_choice (call, "reduction", "none add mul min max mean", MOP_SCATTER_NONE);

  if (reduction != MOP_SCATTER_MEAN)
    return scatter (b, call, x, updates, reduction);
  if (!mop_dtype_is_float (x->dtype) && mop_dtype_bits (x->dtype) < 32)
    {
      x = mop_cast (b, x, MOP_I32);
      updates = mop_cast (b, updates, MOP_I32);
    }
  sums = scatter (b, call, x, updates, MOP_SCATTER_SUM);
  counts = scatter (b, call, ones_like (b, x), ones_like (b, updates), MOP_SCATTER_SUM);
  return mop_cast (
      b, (mop_dtype_is_float (x->dtype) ? mop_divide : mop_lower_floor_divide) (b, sums, counts),
      mop_arg (call, 0)->dtype);
}

static MopValue *
translate_reverse_sequence (MopBuilder *b, MopCall *call)
{
  gint64 batch_axis = mop_get_int (call, "batch_axis", 1);
  gint64 time_axis = mop_get_int (call, "time_axis", 0);
  MopValue *x = mop_arg (call, 0), *lengths = mop_arg (call, 1);

  return mop_reverse_sequence (b, x, lengths, batch_axis, time_axis);
}

static MopValue *
translate_one_hot (MopBuilder *b, MopCall *call)
{
  MopValue *indices = mop_cast (b, mop_arg (call, 0), MOP_I64);
  MopValue *depth = mop_cast (b, mop_as_scalar (b, mop_arg (call, 1)), MOP_I64);
  MopValue *values = mop_arg (call, 2);
  MopValue *off = mop_take (b, values, mop_index (b, 0), 0);
  MopValue *on = mop_take (b, values, mop_index (b, 1), 0);
  gint64 axis = mop_get_int (call, "axis", -1);

  indices =
      mop_select (b, mop_less (b, indices, mop_index (b, 0)), mop_add (b, indices, depth), indices);
  return mop_lower_one_hot (b, indices, depth, on, off, axis);
}

static MopValue *
translate_trilu (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *k = mop_optional_arg (call, 1);

  return mop_lower_triangle (b, x, k ? mop_as_scalar (b, k) : mop_index (b, 0),
                             mop_get_bool (call, "upper", TRUE));
}

static MopValue *
translate_eye_like (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *offsets = mop_lower_diagonals (b, x);

  return mop_cast (b, mop_equal (b, offsets, mop_index (b, mop_get_int (call, "k", 0))),
                   mop_onnx_get_dtype (call, "dtype", x->dtype));
}

/* clang-format off */
const MopTranslator mop_onnx_indexing[] = {
  { "EyeLike",         9,  translate_eye_like },
  { "Gather",          1,  translate_gather },
  { "GatherElements",  11, mop_translate_gather_elements },
  { "GatherND",        11, translate_gather_nd },
  { "OneHot",          9,  translate_one_hot },
  { "ReverseSequence", 10, translate_reverse_sequence },
  { "Scatter",         9,  translate_scatter, MOP_OP_ScatterElementsUpdate },
  { "ScatterElements", 11, translate_scatter, MOP_OP_ScatterElementsUpdate },
  { "ScatterND",       11, translate_scatter, MOP_OP_ScatterNDUpdate },
  { "Trilu",           14, translate_trilu },
  { NULL },
};
/* clang-format on */
