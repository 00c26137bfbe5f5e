/* Ops that combine the elements along axes. */
#include "frontend/common/lower/layout.h"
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
  return mop_build (b, op, (MopValue *[]){ x, r.axes }, 2, &(MopReduceAttrs){ r.keep_dims });
}

static MopValue *
translate_reduce (MopBuilder *b, MopCall *call)
{
  Reduction r = get_reduction (b, call);
  MopOp op = call->row->variant;

  if (r.x->dtype == MOP_BOOLEAN && (op == MOP_OP_ReduceMax || op == MOP_OP_ReduceMin))
    op = op == MOP_OP_ReduceMax ? MOP_OP_ReduceLogicalOr : MOP_OP_ReduceLogicalAnd;
  return reduce (b, op, r.x, r);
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
  return mop_cast (b, mop_add (b, rest, r.keep_dims ? peak : mop_squeeze (b, peak, r.axes)),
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
  { "ReduceMax",       1,  translate_reduce, MOP_OP_ReduceMax },
  { "ReduceMean",      1,  translate_reduce, MOP_OP_ReduceMean },
  { "ReduceMin",       1,  translate_reduce, MOP_OP_ReduceMin },
  { "ReduceProd",      1,  translate_reduce, MOP_OP_ReduceProd },
  { "ReduceSum",       1,  translate_reduce, MOP_OP_ReduceSum },
  { "ReduceSumSquare", 1,  translate_sum_square },
  { NULL },
};
/* clang-format on */
