/* Elementwise ops, reductions and products. */
#include "frontend/mxnet/mxnet.h"

/* Comparisons give 0 and 1 in the type of their operands. The remainder of a division by 0 is 0. */
static MopValue *
combine (MopBuilder *b, MopOp op, MopValue *x, MopValue *y)
{
  gboolean logical = op == MOP_OP_LogicalAnd || op == MOP_OP_LogicalOr || op == MOP_OP_LogicalXor;
  MopValue *operands[] = { logical ? mop_lower_cast (b, x, MOP_BOOLEAN) : x,
                           logical ? mop_lower_cast (b, y, MOP_BOOLEAN) : y };
  MopValue *result = mop_cast (b, mop_build (b, op, operands, 2, NULL), x->dtype);

  if (op == MOP_OP_FloorMod)
    result = mop_select (b, mop_equal (b, y, mop_scalar_like (b, y, 0)), y, result);
  return result;
}

static MopValue *
translate_binary (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return combine (b, call->row->variant, x, mop_arg (call, 1));
}

static MopValue *
translate_scalar (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gdouble number = mop_need_float (call, "scalar");

  /* Integers become floats if the scalar was written as one. */
  if (!mop_get_bool (call, "is_int", TRUE) && !mop_dtype_is_float (x->dtype))
    return mop_refuse (b, "%s meets a scalar that is not an integer", mop_type_text (b, x));
  if (call->row->data)
    return combine (b, call->row->variant, mop_scalar_like (b, x, number), x);
  return combine (b, call->row->variant, x, mop_scalar_like (b, x, number));
}

static MopValue *
translate_power (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_power (b, x, mop_scalar_like (b, x, (gdouble)call->row->variant / 2));
}

static MopValue *
translate_round (MopBuilder *b, MopCall *call)
{
  return mop_round (b, mop_arg (call, 0), MOP_ROUND_HALF_AWAY_FROM_ZERO);
}

static MopValue *
translate_clip (MopBuilder *b, MopCall *call)
{
  gdouble min = mop_need_float (call, "a_min");

  return mop_clamp (b, mop_arg (call, 0), min, mop_need_float (call, "a_max"));
}

static MopValue *
translate_cast (MopBuilder *b, MopCall *call)
{
  return mop_lower_cast (b, mop_arg (call, 0), mop_mxnet_get_dtype (call, MOP_F32));
}

static MopValue *
translate_div_sqrt_dim (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_divide (b, x, mop_sqrt (b, mop_cast (b, mop_size (b, x, -1), x->dtype)));
}

static MopValue *
translate_where (MopBuilder *b, MopCall *call)
{
  MopValue *condition = mop_lower_cast (b, mop_arg (call, 0), MOP_BOOLEAN), *x = mop_arg (call, 1);

  return mop_lower_select_rows (b, condition, x, mop_arg (call, 2));
}

/* Reductions */

static MopValue *
get_reduced_axes (MopBuilder *b, MopCall *call, const MopValue *x)
{
  MopInts listed = mop_get_ints (call, "axis", MOP_NO_INTS);
  gboolean others = mop_get_bool (call, "exclude", FALSE) || listed.n == 0;
  gint rank = mop_need_rank (b, x);
  gint64 axes[MOP_MAX_RANK];
  guint mask = 0, n = 0;

  for (guint i = 0; i < listed.n; i++)
    mask |= 1U << mop_need_axis (b, listed.at[i], rank);
  for (gint axis = 0; axis < rank; axis++)
    if ((gboolean)(mask >> axis & 1) != others)
      axes[n++] = axis;
  return mop_vector (b, (MopInts){ axes, n });
}

static MopValue *
reduce (MopBuilder *b, MopCall *call, MopOp op)
{
  MopValue *x = mop_arg (call, 0), *operands[] = { x, get_reduced_axes (b, call, x) };
  MopReduceAttrs attrs = { mop_get_bool (call, "keepdims", FALSE) };

  if (mop_rank (x) > 0 && mop_size_of (operands[1], 0) == 0)
    return x;
  return mop_mxnet_no_scalar (b, mop_build (b, op, operands, 2, &attrs));
}

static MopValue *
translate_reduce (MopBuilder *b, MopCall *call)
{
  return reduce (b, call, call->row->variant);
}

static MopValue *
translate_norm (MopBuilder *b, MopCall *call)
{
  gint64 order = mop_get_int (call, "ord", 2);

  if (order != 1 && order != 2)
    return mop_fail (b, "its ord must be 1 or 2");
  return reduce (b, call, order == 1 ? MOP_OP_ReduceL1 : MOP_OP_ReduceL2);
}

static MopValue *
translate_arg_extreme (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopArgSpec spec = { call->row->variant, mop_need_int (call, "axis"),
                      mop_get_bool (call, "keepdims", FALSE) };

  return mop_mxnet_no_scalar (b, mop_cast (b, mop_lower_arg_extreme (b, x, &spec), x->dtype));
}

static MopValue *
translate_cumsum (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  x = mop_cast (b, mop_has_attr (call, "axis") ? x : mop_as_vector (b, x),
                mop_mxnet_get_dtype (call, x->dtype));
  return mop_cum_sum (b, x, mop_index (b, mop_get_int (call, "axis", 0)), FALSE, FALSE);
}

/* Products */

static MopValue *
translate_batch_dot (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_matmul (b, x, mop_arg (call, 1), mop_get_bool (call, "transpose_a", FALSE),
                     mop_get_bool (call, "transpose_b", FALSE));
}

/* The last axis of one meets the first of the other; a flag takes the axis at the other end. */
static MopValue *
translate_dot (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *y = mop_arg (call, 1), *kept[2];
  gboolean turn_x = mop_get_bool (call, "transpose_a", FALSE);
  gboolean turn_y = mop_get_bool (call, "transpose_b", FALSE);
  gint m = mop_need_rank (b, x), n = mop_need_rank (b, y);

  if (m <= 2 && n <= 2)
    return mop_mxnet_no_scalar (b, mop_matmul (b, x, y, turn_x, turn_y));
  kept[0] = mop_size_range (b, x, turn_x, m - !turn_x);
  kept[1] = mop_size_range (b, y, !turn_y, n - turn_y);
  x = m < 2 ? x : mop_lower_flatten (b, x, turn_x, m - !turn_x);
  y = n < 2 ? y : mop_lower_flatten (b, y, !turn_y, n - turn_y);
  return mop_reshape (b, mop_matmul (b, x, y, turn_x, turn_y), mop_concat (b, kept, 2, 0), FALSE);
}

static MopValue *
translate_einsum (MopBuilder *b, MopCall *call)
{
  return mop_einsum (b, mop_args (call, 0), call->n_args, mop_need_string (call, "subscripts"));
}

/* Spectra have their real and imaginary parts side by side along the last axis. */

static MopValue *
with_last_sizes (MopBuilder *b, MopValue *x, gint n_kept, MopInts last)
{
  MopValue *kept = mop_vector (b, mop_repeat (b, 0, MAX (n_kept, 0)));

  return mop_reshape (b, x, MOP_CONCAT (b, 0, kept, mop_vector (b, last)), TRUE);
}

static MopValue *
translate_fft (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gint rank = mop_need_rank (b, x);
  MopValue *real = mop_add_axes (b, x, MOP_INTS (rank));
  MopValue *pairs = MOP_CONCAT (b, rank, real, mop_full (b, mop_shape (b, real), x->dtype, 0));

  return with_last_sizes (b, mop_dft (b, pairs, MOP_VECTOR (b, rank - 1), NULL), rank - 1,
                          MOP_INTS (-1));
}

/* It gives the real part, and does not divide by the length. */
static MopValue *
translate_ifft (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  gint rank = mop_need_rank (b, x);
  MopValue *pairs = with_last_sizes (b, x, rank - 1, MOP_INTS (-1, 2));
  MopValue *real =
      mop_take (b, mop_idft (b, pairs, MOP_VECTOR (b, rank - 1), NULL), mop_index (b, 0), rank);

  return mop_multiply (b, real, mop_cast (b, mop_size (b, real, -1), x->dtype));
}

#define REVERSED "the scalar comes first"
#define BINARY(name, Op)                                                                           \
  { "_" name, 0, translate_binary, MOP_OP_##Op },                                                  \
      { "broadcast_" name, 0, translate_binary, MOP_OP_##Op },                                     \
  {                                                                                                \
    "_" name "_scalar", 0, translate_scalar, MOP_OP_##Op                                           \
  }
#define ARITHMETIC(name, scalar, Op)                                                               \
  { "elemwise_" name, 0, MOP_SAME_AS (Op) }, { "broadcast_" name, 0, MOP_SAME_AS (Op) },           \
  {                                                                                                \
    "_" scalar "_scalar", 0, translate_scalar, MOP_OP_##Op                                         \
  }

const MopTranslator mop_mxnet_arithmetic[] = {
  ARITHMETIC ("add", "plus", Add),
  ARITHMETIC ("div", "div", Divide),
  ARITHMETIC ("mul", "mul", Multiply),
  ARITHMETIC ("sub", "minus", Subtract),
  BINARY ("equal", Equal),
  BINARY ("greater", Greater),
  BINARY ("greater_equal", GreaterEqual),
  BINARY ("lesser", Less),
  BINARY ("lesser_equal", LessEqual),
  BINARY ("logical_and", LogicalAnd),
  BINARY ("logical_or", LogicalOr),
  BINARY ("logical_xor", LogicalXor),
  BINARY ("maximum", Maximum),
  BINARY ("minimum", Minimum),
  BINARY ("mod", FloorMod),
  BINARY ("not_equal", NotEqual),
  BINARY ("power", Power),
  { "Cast", 0, translate_cast },
  { "_contrib_div_sqrt_dim", 0, translate_div_sqrt_dim },
  { "_contrib_fft", 0, translate_fft, .harmless = "compute_size" },
  { "_contrib_ifft", 0, translate_ifft, .harmless = "compute_size" },
  { "_np_cumsum", 0, translate_cumsum },
  { "_npi_einsum", 0, translate_einsum, .harmless = "optimize" },
  { "_rdiv_scalar", 0, translate_scalar, MOP_OP_Divide, REVERSED },
  { "_rminus_scalar", 0, translate_scalar, MOP_OP_Subtract, REVERSED },
  { "_rpower_scalar", 0, translate_scalar, MOP_OP_Power, REVERSED },
  { "abs", 0, MOP_SAME_AS (Abs) },
  { "add_n", 0, mop_translate_chain, MOP_OP_Add },
  { "amp_cast", 0, translate_cast },
  { "arccos", 0, MOP_SAME_AS (Acos) },
  { "arccosh", 0, MOP_SAME_AS (Acosh) },
  { "arcsin", 0, MOP_SAME_AS (Asin) },
  { "arcsinh", 0, MOP_SAME_AS (Asinh) },
  { "arctan", 0, MOP_SAME_AS (Atan) },
  { "arctanh", 0, MOP_SAME_AS (Atanh) },
  { "argmax", 0, translate_arg_extreme, MOP_TOP_MAX },
  { "argmin", 0, translate_arg_extreme, MOP_TOP_MIN },
  { "batch_dot", 0, translate_batch_dot },
  { "ceil", 0, MOP_SAME_AS (Ceiling) },
  { "clip", 0, translate_clip },
  { "cos", 0, MOP_SAME_AS (Cos) },
  { "cosh", 0, MOP_SAME_AS (Cosh) },
  { "dot", 0, translate_dot },
  { "erf", 0, MOP_SAME_AS (Erf) },
  { "exp", 0, MOP_SAME_AS (Exp) },
  { "floor", 0, MOP_SAME_AS (Floor) },
  { "log", 0, MOP_SAME_AS (Log) },
  { "max", 0, translate_reduce, MOP_OP_ReduceMax },
  { "mean", 0, translate_reduce, MOP_OP_ReduceMean },
  { "min", 0, translate_reduce, MOP_OP_ReduceMin },
  { "negative", 0, MOP_SAME_AS (Negative) },
  { "norm", 0, translate_norm },
  { "prod", 0, translate_reduce, MOP_OP_ReduceProd },
  { "relu", 0, MOP_SAME_AS (Relu) },
  { "round", 0, translate_round },
  { "sigmoid", 0, MOP_SAME_AS (Sigmoid) },
  { "sign", 0, MOP_SAME_AS (Sign) },
  { "sin", 0, MOP_SAME_AS (Sin) },
  { "sinh", 0, MOP_SAME_AS (Sinh) },
  { "softsign", 0, MOP_SAME_AS (SoftSign) },
  { "sqrt", 0, MOP_SAME_AS (Sqrt) },
  { "sum", 0, translate_reduce, MOP_OP_ReduceSum },
  { "tan", 0, MOP_SAME_AS (Tan) },
  { "tanh", 0, MOP_SAME_AS (Tanh) },
  { "where", 0, translate_where },
  /* The variant is twice the exponent. */
  { "reciprocal", 0, translate_power, -2 },
  { "rsqrt", 0, translate_power, -1 },
  { "square", 0, translate_power, 4 },
  { NULL },
};
