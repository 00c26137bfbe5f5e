/* Ops that combine the elements along axes. */
#include "frontend/common/lower/casting.h"
#include "frontend/common/lower/layout.h"
#include "frontend/common/lower/series.h"
#include "frontend/onnx/onnx.h"

typedef struct
{
  MopValue *x;
  MopValue *axes; /* NULL to reduce nothing */
  gboolean keep_dims;
} Reduction;

static Reduction
get_reduction (MopBuilder *b, MopCall *call)
{
  gint moved = g_str_equal (call->row->op, "ReduceSum") ? 13 : 18;
  gboolean empty_is_nothing = mop_get_bool (call, "noop_with_empty_axes", FALSE);
  Reduction r = { mop_arg (call, 0) };

  r.axes = mop_onnx_moved_ints (call, "axes", moved, 1);
  r.keep_dims = mop_get_bool (call, "keepdims", TRUE);
  if (r.axes && mop_dim_of (r.axes, 0).min == 0 && !empty_is_nothing)
    mop_need_size (b, r.axes, 0);
  if (!r.axes || mop_size_of (r.axes, 0) == 0)
    r.axes = empty_is_nothing || mop_rank (r.x) == 0 ? NULL : mop_axes_from (b, r.x, 0);
  return r;
}

static MopValue *
reduce (MopBuilder *b, MopOp op, MopValue *x, Reduction r)
{
  if (!r.axes)
    return op == MOP_OP_ReduceL1 || op == MOP_OP_ReduceL2 ? mop_abs (b, x) : x;
  return mop_lower_reduction (b, op, x, r.axes, r.keep_dims);
}

static MopValue *
translate_reduce (MopBuilder *b, MopCall *call)
{
  Reduction r = get_reduction (b, call);

  return reduce (b, call->row->variant, r.x, r);
}

static MopValue *
translate_sum_square (MopBuilder *b, MopCall *call)
{
  Reduction r = get_reduction (b, call);

  return reduce (b, MOP_OP_ReduceSum, mop_multiply (b, r.x, r.x), r);
}

static MopValue *
as_float (MopBuilder *b, MopValue *x)
{
  return mop_dtype_is_float (x->dtype) ? x : mop_cast (b, x, MOP_F32);
}

static MopValue *
translate_log_sum (MopBuilder *b, MopCall *call)
{
  Reduction r = get_reduction (b, call);

  return mop_cast (b, mop_log (b, reduce (b, MOP_OP_ReduceSum, as_float (b, r.x), r)), r.x->dtype);
}

static MopValue *
translate_log_sum_exp (MopBuilder *b, MopCall *call)
{
  Reduction r = get_reduction (b, call);

  if (!r.axes)
    return r.x;
  return mop_cast (b, mop_lower_log_sum_exp (b, as_float (b, r.x), r.axes, r.keep_dims),
                   r.x->dtype);
}

/* clang-format off */
const MopTranslator mop_onnx_reducing[] = {
  { "ReduceL1",        1,  translate_reduce, MOP_OP_ReduceL1 },
  { "ReduceL2",        1,  translate_reduce, MOP_OP_ReduceL2 },
  { "ReduceLogSum",    1,  translate_log_sum },
  { "ReduceLogSumExp", 1,  translate_log_sum_exp },
  { "ReduceMax",       1,  translate_reduce, MOP_OP_ReduceMax },
  { "ReduceMean",      1,  translate_reduce, MOP_OP_ReduceMean },
  { "ReduceMin",       1,  translate_reduce, MOP_OP_ReduceMin },
  { "ReduceProd",      1,  translate_reduce, MOP_OP_ReduceProd },
  { "ReduceSum",       1,  translate_reduce, MOP_OP_ReduceSum },
  { "ReduceSumSquare", 1,  translate_sum_square },
  { NULL },
};
/* clang-format on */
