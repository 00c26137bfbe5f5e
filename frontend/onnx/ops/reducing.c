/* Ops that combine the elements along axes. */
#include "frontend/common/lower/layout.h"
#include "frontend/onnx/onnx.h"

#include <math.h>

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
  if (!r.keep_dims && !r.axes->tensor && mop_size_of (r.axes, 0) > 1)
    return mop_onnx_squeeze (b, reduce (b, op, x, (Reduction){ x, r.axes, TRUE }), r.axes);
  return mop_build (b, op, (MopValue *[]){ x, r.axes }, 2, &(MopReduceAttrs){ r.keep_dims });
}

static MopValue *
translate_reduce (MopBuilder *b, MopCall *call)
{
  Reduction r = get_reduction (b, call);

  return reduce (b, call->row->variant, r.x, r);
}

static MopValue *
translate_extreme (MopBuilder *b, MopCall *call)
{
  Reduction r = get_reduction (b, call);
  gboolean is_max = call->row->variant == MOP_OP_ReduceMax;
  MopValue *result, *count;

  /* The runtime's logical reductions take only constant axes. */
  if (r.x->dtype == MOP_BOOLEAN && r.axes && !r.axes->tensor)
    {
      count = mop_cast (b, is_max ? r.x : mop_logical_not (b, r.x), MOP_I32);
      count = reduce (b, MOP_OP_ReduceSum, count, r);
      return (is_max ? mop_not_equal : mop_equal) (b, count, mop_scalar (b, MOP_I32, 0));
    }
  if (r.x->dtype == MOP_BOOLEAN)
    return reduce (b, is_max ? MOP_OP_ReduceLogicalOr : MOP_OP_ReduceLogicalAnd, r.x, r);

  /* Of no elements the runtime gives the last finite number. */
  result = reduce (b, call->row->variant, r.x, r);
  if (mop_dtype_is_float (r.x->dtype) && mop_dim_is (mop_shape_count (r.x->shape), 0))
    return mop_full (b, mop_shape (b, result), r.x->dtype, is_max ? -INFINITY : INFINITY);
  return result;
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

/* The largest element is taken out first, so that no exponential overflows. */
static MopValue *
translate_log_sum_exp (MopBuilder *b, MopCall *call)
{
  Reduction r = get_reduction (b, call);
  MopValue *x = as_float (b, r.x), *peak, *is_finite, *rest;

  if (!r.axes)
    return r.x;
  peak = mop_reduce_max (b, x, r.axes, TRUE);
  is_finite = mop_is_finite (b, peak);
  peak = mop_select (b, is_finite, peak, mop_scalar_like (b, x, 0));
  rest = mop_log (b, reduce (b, MOP_OP_ReduceSum, mop_exp (b, mop_subtract (b, x, peak)), r));
  return mop_cast (b, mop_add (b, rest, r.keep_dims ? peak : mop_onnx_squeeze (b, peak, r.axes)),
                   r.x->dtype);
}

static MopValue *
translate_cum_sum (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_cum_sum (b, x, mop_as_scalar (b, mop_arg (call, 1)),
                      mop_get_bool (call, "exclusive", FALSE),
                      mop_get_bool (call, "reverse", FALSE));
}

/* Running products */

typedef struct
{
  gint64 axis;
  gboolean reverse;
} Direction;

/* Each element takes the value of the one @distance before it, or 1. */
static MopValue *
shift (MopBuilder *b, MopValue *x, MopValue *distance, const Direction *direction)
{
  gint64 marks[MOP_MAX_RANK] = { 0 };
  MopValue *added, *cut, *one = mop_scalar_like (b, x, 1), *zeros;

  marks[direction->axis] = 1;
  added = mop_multiply (b, mop_vector (b, (MopInts){ marks, MAX (mop_rank (x), 0) }), distance);
  cut = mop_negative (b, added);
  zeros = mop_vector (b, mop_repeat (b, 0, MAX (mop_rank (x), 0)));
  x = mop_pad (b, x, direction->reverse ? zeros : added, direction->reverse ? added : zeros, one,
               MOP_PAD_CONSTANT);
  return mop_pad (b, x, direction->reverse ? cut : zeros, direction->reverse ? zeros : cut, one,
                  MOP_PAD_CONSTANT);
}

/* Doubles the number of elements that each product covers. */
static void
double_reach (MopBuilder *b, MopCall *call, MopTurn *turn, gpointer data)
{
  const Direction *direction = data;
  MopValue *x = turn->carried[0].value, *reach = turn->carried[1].value;

  turn->carried[0].value = mop_multiply (b, x, shift (b, x, reach, direction));
  turn->carried[1].value = reach = mop_add (b, reach, reach);
  turn->condition = mop_less (b, reach, mop_size (b, x, direction->axis));
}

static MopValue *
running_product (MopBuilder *b, MopCall *call, MopValue *x, gint64 axis)
{
  Direction direction = { axis, mop_get_bool (call, "reverse", FALSE) };
  MopValue *one = mop_index (b, 1);
  MopItem carried[] = {
    { mop_get_bool (call, "exclusive", FALSE) ? shift (b, x, one, &direction) : x },
    { one },
  };
  MopLoopPlan loop = { .carried = carried,
                       .n_carried = G_N_ELEMENTS (carried),
                       .unroll = mop_size_of (x, axis) >= 0 };

  mop_iterate (call, &loop, double_reach, &direction);
  return carried[0].value;
}

/* If the axis is computed, it picks among the products along each. */
static MopValue *
translate_cum_prod (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *axis = mop_as_scalar (b, mop_arg (call, 1)), *result;
  gint rank = mop_need_rank (b, x);
  gint64 known = 0;
  gboolean is_known = mop_value_get_int (axis, &known);

  result = running_product (b, call, x, mop_need_axis (b, known, rank));
  for (gint i = 1; i < rank && !is_known; i++)
    {
      MopValue *from_start = mop_floor_mod (b, axis, mop_scalar_like (b, axis, rank));
      MopValue *is_this = mop_equal (b, from_start, mop_scalar_like (b, axis, i));

      result = mop_select (b, is_this, running_product (b, call, x, i), result);
    }
  return result;
}

/* clang-format off */
const MopTranslator mop_onnx_reducing[] = {
  { "CumProd",         26, translate_cum_prod },
  { "CumSum",          11, translate_cum_sum },
  { "ReduceL1",        1,  translate_reduce, MOP_OP_ReduceL1 },
  { "ReduceL2",        1,  translate_reduce, MOP_OP_ReduceL2 },
  { "ReduceLogSum",    1,  translate_log_sum },
  { "ReduceLogSumExp", 1,  translate_log_sum_exp },
  { "ReduceMax",       1,  translate_extreme, MOP_OP_ReduceMax },
  { "ReduceMean",      1,  translate_reduce, MOP_OP_ReduceMean },
  { "ReduceMin",       1,  translate_extreme, MOP_OP_ReduceMin },
  { "ReduceProd",      1,  translate_reduce, MOP_OP_ReduceProd },
  { "ReduceSum",       1,  translate_reduce, MOP_OP_ReduceSum },
  { "ReduceSumSquare", 1,  translate_sum_square },
  { NULL },
};
/* clang-format on */
