/* Arithmetic on elements, and matrix products. */
#include "frontend/common/lower/lower.h"
#include "frontend/paddle/paddle.h"

#include <math.h>

/* In protobuf files, `axis` says where the operand of lower rank starts. */
static void
get_pair (MopBuilder *b, MopCall *call, MopValue **x, MopValue **y)
{
  gint64 axis = mop_get_int (call, "axis", -1);
  MopValue **lower;
  gint rank;

  *x = mop_arg (call, 0);
  *y = mop_arg (call, 1);
  if (mop_paddle_is_fluid (call))
    *y = mop_cast (b, *y, (*x)->dtype);
  if (axis == -1 || mop_need_rank (b, *x) == mop_need_rank (b, *y))
    return;
  lower = mop_rank (*x) < mop_rank (*y) ? x : y;
  rank = MAX (mop_rank (*x), mop_rank (*y));
  if (mop_rank (*lower) > 0)
    *lower = mop_align_operand (b, *lower, axis, rank);
}

static MopValue *
translate_binary (MopBuilder *b, MopCall *call)
{
  MopValue *x, *y;

  get_pair (b, call, &x, &y);
  return mop_lower_wrapping (b, call->row->variant, x, y);
}

static MopValue *
translate_floor_divide (MopBuilder *b, MopCall *call)
{
  MopValue *x, *y;

  get_pair (b, call, &x, &y);
  return mop_lower_floor_divide (b, x, y);
}

static MopValue *
translate_logical (MopBuilder *b, MopCall *call)
{
  MopValue **operands = mop_args (call, 0);

  for (guint i = 0; i < call->n_args; i++)
    operands[i] = mop_lower_cast (b, operands[i], MOP_BOOLEAN);
  return mop_build (b, call->row->variant, operands, call->n_args, NULL);
}

static MopValue *
translate_add_n (MopBuilder *b, MopCall *call)
{
  const MopBundle *terms = mop_paddle_list_arg (call, 0);
  MopValue *sum = terms->values[0];

  for (guint i = 1; i < terms->n_values; i++)
    sum = mop_add (b, sum, terms->values[i]);
  return sum;
}

static MopValue *
translate_scale (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopDType dtype = x->dtype;
  gdouble bias = mop_get_float (call, "bias", 0), scale;
  gboolean is_after = mop_get_bool (call, "bias_after_scale", TRUE);

  x = mop_affine (b, mop_widen_integers (b, x), 1, is_after ? 0 : bias);
  if (mop_paddle_get_number (call, 1, &scale))
    x = mop_affine (b, x, scale, 0);
  else
    x = mop_multiply (b, x, mop_paddle_scalar_arg (call, 1, x->dtype));
  return mop_lower_cast (b, mop_affine (b, x, 1, is_after ? bias : 0), dtype);
}

static MopValue *
translate_increment (MopBuilder *b, MopCall *call)
{
  return mop_affine (b, mop_arg (call, 0), 1, mop_get_float (call, "value", 1));
}

static MopValue *
translate_pow (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_power (b, x,
                    call->n_args > 1 ? mop_paddle_scalar_arg (call, 1, x->dtype)
                                     : mop_scalar_like (b, x, mop_need_float (call, "y")));
}

static MopValue *
translate_rsqrt (MopBuilder *b, MopCall *call)
{
  MopValue *root = mop_sqrt (b, mop_arg (call, 0));

  return mop_divide (b, mop_scalar_like (b, root, 1), root);
}

/* A function with real values takes integers for floats. */
static MopValue *
real_arg (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_dtype_is_float (x->dtype) ? x : mop_cast (b, x, MOP_F32);
}

static MopValue *
translate_real (MopBuilder *b, MopCall *call)
{
  MopValue *x = real_arg (b, call);

  return mop_build (b, call->row->variant, &x, 1, NULL);
}

static MopValue *
translate_series (MopBuilder *b, MopCall *call)
{
  return (call->row->variant == MOP_OP_Log ? mop_lower_log1p
                                           : mop_lower_expm1) (b, real_arg (b, call));
}

/* Here integers become doubles. */
static MopValue *
translate_atan2 (MopBuilder *b, MopCall *call)
{
  MopValue *y = mop_arg (call, 0);
  MopDType dtype = mop_dtype_is_float (y->dtype) ? y->dtype : MOP_F64;

  y = mop_cast (b, y, dtype);
  return mop_lower_atan2 (b, y, mop_cast (b, mop_arg (call, 1), dtype));
}

/* The variant is the base. */
static MopValue *
translate_logarithm (MopBuilder *b, MopCall *call)
{
  return mop_affine (b, mop_log (b, real_arg (b, call)), 1 / log ((gdouble)call->row->variant), 0);
}

/* Ties go away from zero in Paddle 1 and 2, and to the even number in Paddle 3. */
static MopValue *
translate_round (MopBuilder *b, MopCall *call)
{
  return mop_lower_round (b, mop_arg (call, 0), mop_get_int (call, "decimals", 0),
                          mop_paddle_is_fluid (call) ? MOP_ROUND_HALF_AWAY_FROM_ZERO
                                                     : MOP_ROUND_HALF_TO_EVEN);
}

static MopValue *
translate_is_inf (MopBuilder *b, MopCall *call)
{
  return mop_is_inf (b, mop_arg (call, 0), TRUE, TRUE);
}

static MopValue *
translate_clip (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_lower_clip (b, x, mop_paddle_scalar_arg (call, 1, x->dtype),
                         mop_paddle_scalar_arg (call, 2, x->dtype));
}

static MopValue *
translate_cast (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_lower_cast (b, x, mop_paddle_get_dtype (call, "dtype", x->dtype));
}

static MopValue *
translate_masked_fill (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_select (b, mop_lower_cast (b, mop_arg (call, 1), MOP_BOOLEAN),
                     mop_cast (b, mop_arg (call, 2), x->dtype), x);
}

/* Products */

static MopValue *
translate_matmul (MopBuilder *b, MopCall *call)
{
  MopValue *y = mop_matmul (b, mop_arg (call, 0), mop_arg (call, 1),
                            mop_get_bool (call, "transpose_x", FALSE),
                            mop_get_bool (call, "transpose_y", FALSE));

  if (mop_get_int (call, "head_number", 1) != 1)
    return mop_refuse (b, "a product in several heads is not supported");
  return mop_paddle_as_declared (call, mop_affine (b, y, mop_get_float (call, "alpha", 1), 0));
}

static MopValue *
translate_linear (MopBuilder *b, MopCall *call)
{
  return mop_add (b,
                  mop_matmul (b, mop_arg (call, 0), mop_arg (call, 1), FALSE,
                              mop_get_bool (call, "transpose_weight", FALSE)),
                  mop_arg (call, 2));
}

/* Each operand is taken for a matrix, whose rows are its first axes. */
static MopValue *
translate_mul (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *w = mop_arg (call, 1), *y;
  gint64 n_rows = mop_need_axis (b, mop_get_int (call, "x_num_col_dims", 1), mop_need_rank (b, x));
  gint64 n_inner = mop_need_axis (b, mop_get_int (call, "y_num_col_dims", 1), mop_need_rank (b, w));
  MopValue *matrix =
      mop_lower_flatten (b, mop_lower_flatten (b, w, n_inner, mop_rank (w)), 0, n_inner);

  y = mop_matmul (b, mop_lower_flatten (b, x, n_rows, mop_rank (x)), matrix, FALSE, FALSE);
  if (mop_rank (w) == n_inner + 1)
    return y;
  return mop_reshape (b, y,
                      MOP_CONCAT (b, 0, mop_size_range (b, x, 0, n_rows),
                                  mop_size_range (b, w, n_inner, mop_rank (w))),
                      FALSE);
}

static MopValue *
translate_addmm (MopBuilder *b, MopCall *call)
{
  return mop_gemm (b, mop_arg (call, 1), mop_arg (call, 2), mop_arg (call, 0), FALSE, FALSE,
                   mop_get_float (call, "alpha", 1), mop_get_float (call, "beta", 1));
}

static MopValue *
translate_einsum (MopBuilder *b, MopCall *call)
{
  const MopBundle *terms = mop_paddle_list_arg (call, 0);

  return mop_lower_einsum (b, terms->values, terms->n_values, mop_need_string (call, "equation"));
}

#define UNARY(name, Op) ALIKE (name, "X", MOP_SAME_AS (Op))
#define REAL(name, Op) ALIKE (name, "X", translate_real, MOP_OP_##Op)
#define BINARY(name, fluid_name, Op) BOTH (name, fluid_name, "X Y", translate_binary, MOP_OP_##Op)
#define COMPARISON(name, Op) BINARY (name, name, Op)

/* clang-format off */
const MopTranslator mop_paddle_arithmetic[] = {
  UNARY ("bitwise_not", BitwiseNot), UNARY ("ceil", Ceiling), UNARY ("floor", Floor),
  UNARY ("sign", Sign),
  REAL ("acos", Acos), REAL ("acosh", Acosh), REAL ("asin", Asin), REAL ("asinh", Asinh),
  REAL ("atan", Atan), REAL ("atanh", Atanh), REAL ("cos", Cos),   REAL ("cosh", Cosh),
  REAL ("erf", Erf),   REAL ("exp", Exp),     REAL ("log", Log),   REAL ("sin", Sin),
  REAL ("sinh", Sinh), REAL ("sqrt", Sqrt),   REAL ("tan", Tan),

  BINARY ("add",             "elementwise_add", Add),
  BINARY ("subtract",        "elementwise_sub", Subtract),
  BINARY ("multiply",        "elementwise_mul", Multiply),
  BINARY ("divide",          "elementwise_div", Divide),
  BINARY ("maximum",         "elementwise_max", Maximum),
  BINARY ("minimum",         "elementwise_min", Minimum),
  BINARY ("remainder",       "elementwise_mod", FloorMod),
  BINARY ("elementwise_pow", "elementwise_pow", Power),
  BINARY ("bitwise_and",     "bitwise_and",     BitwiseAnd),
  BINARY ("bitwise_or",      "bitwise_or",      BitwiseOr),
  BINARY ("bitwise_xor",     "bitwise_xor",     BitwiseXor),

  COMPARISON ("equal", Equal),         COMPARISON ("not_equal", NotEqual),
  COMPARISON ("less_than", Less),      COMPARISON ("less_equal", LessEqual),
  COMPARISON ("greater_than", Greater), COMPARISON ("greater_equal", GreaterEqual),

  ALIKE ("abs",                     "X", mop_translate_wrapping_sign, MOP_OP_Abs),
  BOTH  ("add_n", "sum",            "X*", translate_add_n),
  ALIKE ("atan2",                   "X1 X2", translate_atan2),
  ALIKE ("cast",                    "X dtype=out_dtype", translate_cast, .harmless = "in_dtype"),
  ALIKE ("clip",                    "X Min|@min Max|@max", translate_clip),
  ALIKE ("expm1",                   "X", translate_series, MOP_OP_Exp),
  BOTH  ("floor_divide", "elementwise_floordiv", "X Y", translate_floor_divide),
  ALIKE ("increment",               "X value=step", translate_increment),
  BOTH  ("isfinite", "isfinite_v2", "X", MOP_SAME_AS (IsFinite)),
  BOTH  ("isinf", "isinf_v2",       "X", translate_is_inf),
  BOTH  ("isnan", "isnan_v2",       "X", MOP_SAME_AS (IsNaN)),
  ALIKE ("log10",                   "X", translate_logarithm, 10),
  ALIKE ("log1p",                   "X", translate_series, MOP_OP_Log),
  ALIKE ("log2",                    "X", translate_logarithm, 2),
  ALIKE ("logical_and",             "X Y", translate_logical, MOP_OP_LogicalAnd),
  ALIKE ("logical_not",             "X", translate_logical, MOP_OP_LogicalNot),
  ALIKE ("logical_or",              "X Y", translate_logical, MOP_OP_LogicalOr),
  ALIKE ("logical_xor",             "X Y", translate_logical, MOP_OP_LogicalXor),
  PIR   ("masked_fill",             translate_masked_fill),
  ALIKE ("pow",                     "X FactorTensor|@factor", translate_pow),
  ALIKE ("reciprocal",              "X", mop_translate_reciprocal),
  ALIKE ("round",                   "X", translate_round),
  ALIKE ("rsqrt",                   "X", translate_rsqrt),
  ALIKE ("scale",                   "X ScaleTensor|@scale", translate_scale),
  ALIKE ("square",                  "X", mop_translate_square),
  ALIKE ("where",                   "Condition X Y", MOP_SAME_AS (Select)),

  ALIKE ("addmm",                   "Input X Y alpha=Alpha beta=Beta", translate_addmm),
  ALIKE ("bmm",                     "X Y", translate_matmul),
  ALIKE ("einsum",                  "Operands*", translate_einsum),
  PIR   ("linear_v2",               translate_linear),
  BOTH  ("matmul", "matmul_v2",     "X Y transpose_x=trans_x transpose_y=trans_y", translate_matmul),
  FLUID ("matmul",                  "X Y transpose_x=transpose_X transpose_y=transpose_Y", translate_matmul),
  FLUID ("mul",                     "X Y", translate_mul),
  { NULL },
};
/* clang-format on */
