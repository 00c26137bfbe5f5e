/* Ops that combine or rank the elements along axes. */
#include "frontend/common/lower/lower.h"
#include "frontend/paddle/paddle.h"

/* An operand or an attribute, by op and by release. No axes mean all. */
static MopValue *
get_axes (MopBuilder *b, MopCall *call, MopValue *x)
{
  MopInts axes =
      call->n_args > 1 ? mop_paddle_ints_arg (call, 1) : mop_get_ints (call, "axis", MOP_NO_INTS);

  if (mop_get_bool (call, "reduce_all", FALSE) | mop_get_bool (call, "asvector", FALSE)
      || axes.n == 0 || mop_rank (x) == 0)
    return mop_axis_range (b, 0, mop_need_rank (b, x));
  return mop_vector (b, axes);
}

static gboolean
keeps_axes (MopCall *call)
{
  return mop_get_bool (call, "keepdim", mop_get_bool (call, "keep_dim", FALSE));
}

static MopValue *
reduce (MopBuilder *b, MopCall *call, MopOp op, MopValue *x)
{
  MopValue *axes = get_axes (b, call, x);

  return mop_paddle_as_declared (call, mop_lower_reduction (b, op, x, axes, keeps_axes (call)));
}

static MopValue *
translate_reduce (MopBuilder *b, MopCall *call)
{
  return reduce (b, call, call->row->variant, mop_arg (call, 0));
}

static MopValue *
translate_quantifier (MopBuilder *b, MopCall *call)
{
  return reduce (b, call, call->row->variant, mop_lower_cast (b, mop_arg (call, 0), MOP_BOOLEAN));
}

static MopValue *
translate_sum (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gboolean widens = x->dtype == MOP_BOOLEAN || x->dtype == MOP_I32;
  MopDType dtype = mop_paddle_get_dtype (call, "dtype", widens ? MOP_I64 : x->dtype);

  return reduce (b, call, MOP_OP_ReduceSum, mop_cast (b, x, dtype));
}

static MopValue *
translate_log_sum_exp (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *axes = get_axes (b, call, x);

  return mop_paddle_as_declared (call, mop_lower_log_sum_exp (b, x, axes, keeps_axes (call)));
}

static MopValue *
translate_p_norm (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *axes = get_axes (b, call, x);

  return mop_paddle_as_declared (
      call, mop_lower_norm (b, x, axes, mop_get_float (call, "porder", 2), keeps_axes (call)));
}

static MopValue *
translate_cumsum (MopBuilder *b, MopCall *call)
{
  gboolean is_flat = mop_get_bool (call, "flatten", FALSE);

  return mop_lower_cum_sum (b, is_flat ? mop_as_vector (b, mop_arg (call, 0)) : mop_arg (call, 0),
                            mop_index (b, is_flat ? 0 : mop_int_arg (call, 1)),
                            mop_get_bool (call, "exclusive", FALSE),
                            mop_get_bool (call, "reverse", FALSE));
}

static MopValue *
translate_arg_extreme (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *y;
  gboolean keeps = mop_get_bool (call, "keepdims", FALSE);
  gboolean is_flat = mop_get_bool (call, "flatten", FALSE);
  MopArgSpec spec = { call->row->variant, is_flat ? 0 : mop_int_arg (call, 1), keeps && !is_flat };

  y = mop_lower_arg_extreme (b, is_flat ? mop_as_vector (b, x) : x, &spec);
  if (is_flat && keeps)
    y = mop_reshape (b, y, mop_vector (b, mop_repeat (b, 1, mop_need_rank (b, x))), FALSE);
  return mop_paddle_as_declared (call,
                                 mop_cast (b, y, mop_paddle_get_dtype (call, "dtype", MOP_I64)));
}

static MopValue *
take_best (MopBuilder *b, MopCall *call, MopValue *k, gboolean largest)
{
  return mop_give_siblings (call,
                            mop_lower_top (b, mop_arg (call, 0), k, mop_get_int (call, "axis", -1),
                                           largest ? MOP_TOP_MAX : MOP_TOP_MIN));
}

static MopValue *
translate_top_k (MopBuilder *b, MopCall *call)
{
  return take_best (b, call, mop_paddle_scalar_arg (call, 1, MOP_I64),
                    mop_get_bool (call, "largest", TRUE));
}

static MopValue *
translate_argsort (MopBuilder *b, MopCall *call)
{
  return take_best (b, call, mop_size (b, mop_arg (call, 0), mop_get_int (call, "axis", -1)),
                    mop_get_bool (call, "descending", FALSE));
}

static MopValue *
translate_unique (MopBuilder *b, MopCall *call)
{
  MopInts axis = mop_get_ints (call, "axis", MOP_NO_INTS);
  MopDType dtype = mop_paddle_get_dtype (call, "dtype", MOP_I64);

  return mop_give_siblings (
      call, mop_unique (b, mop_arg (call, 0), axis.n ? mop_index (b, axis.at[0]) : NULL,
                        mop_get_bool (call, "is_sorted", FALSE), dtype, dtype));
}

#define REDUCTION(name, ...)                                                                       \
  BOTH (name, "reduce_" name, "X AxisTensor|AxisTensorList*|@dim dtype=out_dtype", __VA_ARGS__,    \
        .harmless = "in_dtype dtype")

/* clang-format off */
const MopTranslator mop_paddle_reducing[] = {
  REDUCTION ("all",  translate_quantifier, MOP_OP_ReduceLogicalAnd),
  REDUCTION ("any",  translate_quantifier, MOP_OP_ReduceLogicalOr),
  REDUCTION ("amax", translate_reduce, MOP_OP_ReduceMax),
  REDUCTION ("amin", translate_reduce, MOP_OP_ReduceMin),
  REDUCTION ("max",  translate_reduce, MOP_OP_ReduceMax),
  REDUCTION ("mean", translate_reduce, MOP_OP_ReduceMean),
  REDUCTION ("min",  translate_reduce, MOP_OP_ReduceMin),
  REDUCTION ("prod", translate_reduce, MOP_OP_ReduceProd),
  REDUCTION ("sum",  translate_sum),
  FLUID ("mean",              "X", translate_reduce, MOP_OP_ReduceMean),
  ALIKE ("frobenius_norm",    "X @dim", translate_reduce, MOP_OP_ReduceL2, .harmless = "in_dtype out_dtype"),
  ALIKE ("logsumexp",         "X", translate_log_sum_exp),
  ALIKE ("p_norm",            "X", translate_p_norm, .harmless = "epsilon"),
  ALIKE ("cumsum",            "X @axis", translate_cumsum),

  BOTH  ("argmax", "arg_max", "X @axis", translate_arg_extreme, MOP_TOP_MAX),
  BOTH  ("argmin", "arg_min", "X @axis", translate_arg_extreme, MOP_TOP_MIN),
  ALIKE ("argsort",           "X > Out Indices", translate_argsort, .harmless = "stable"),
  BOTH  ("topk", "top_k_v2",  "X K|@k > Out Indices", translate_top_k, .harmless = "sorted"),
  FLUID ("top_k",             "X K|@k > Out Indices", translate_top_k),
  ALIKE ("unique",            "X > Out Indices Index Counts", translate_unique, .harmless = "return_*"),
  { NULL },
};
/* clang-format on */
