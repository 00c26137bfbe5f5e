/* Arithmetic, logic and activations, element by element. */
#include "frontend/common/lower/activation.h"
#include "frontend/common/lower/casting.h"
#include "frontend/common/lower/series.h"
#include "frontend/tf/tf.h"

/* Defines translate_NAME as an expression of the operand x, or of x and y. */
#define UNARY(name, expression)                                                                    \
  static MopValue *translate_##name (MopBuilder *b, MopCall *call)                                 \
  {                                                                                                \
    MopValue *x = mop_arg (call, 0);                                                               \
    return expression;                                                                             \
  }
#define BINARY(name, expression)                                                                   \
  static MopValue *translate_##name (MopBuilder *b, MopCall *call)                                 \
  {                                                                                                \
    MopValue *x = mop_arg (call, 0), *y = mop_arg (call, 1);                                       \
    return expression;                                                                             \
  }
#define NUMBER(number) mop_scalar_like (b, x, number)

static MopValue *
is_zero (MopBuilder *b, MopValue *x)
{
  return mop_equal (b, x, NUMBER (0));
}

static MopValue *
unless_zero (MopBuilder *b, MopValue *x, MopValue *result)
{
  return mop_select (b, is_zero (b, x), NUMBER (0), result);
}

/* clang-format off */
UNARY (is_inf,     mop_is_inf (b, x, TRUE, TRUE))
UNARY (leaky_relu, mop_lower_leaky_relu (b, x, mop_get_float (call, "alpha", 0.2)))
UNARY (selu,       mop_selu (b, x, NUMBER (MOP_SELU_ALPHA), NUMBER (MOP_SELU_SCALE)))

BINARY (clip,       mop_maximum (b, mop_minimum (b, x, mop_arg (call, 2)), y))
BINARY (div_no_nan, unless_zero (b, y, mop_divide (b, x, y)))
BINARY (mul_no_nan, unless_zero (b, y, mop_multiply (b, x, y)))
BINARY (near,       mop_less (b, mop_abs (b, mop_subtract (b, x, y)),
                              NUMBER (mop_get_float (call, "tolerance", 1e-5))))
BINARY (trunc_div,  mop_lower_truncating_divide (b, x, y))
BINARY (wrapping,   mop_lower_wrapping (b, (MopOp)call->row->variant, x, y))
BINARY (xdivy,      unless_zero (b, x, mop_divide (b, x, y)))
BINARY (xlog1py,    unless_zero (b, x, mop_multiply (b, x, mop_lower_log1p (b, y))))
BINARY (xlogy,      unless_zero (b, x, mop_multiply (b, x, mop_log (b, y))))
/* clang-format on */

/* A distance that is negative, or as large as the type is wide, counts as the nearest other. */
static MopValue *
translate_shift (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *distance = mop_maximum (b, mop_arg (call, 1), NUMBER (0));

  distance = mop_minimum (b, distance, NUMBER (mop_dtype_bits (x->dtype) - 1));
  return mop_lower_wrapping (b, (MopOp)call->row->variant, x, distance);
}

static MopValue *
translate_bias_add (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *bias = mop_arg (call, 1);

  if (!mop_tf_is_channels_last (call))
    bias = mop_along_axis (b, bias, 1, mop_need_rank (b, x));
  return mop_add (b, x, bias);
}

static MopValue *
translate_cast (MopBuilder *b, MopCall *call)
{
  if (mop_has_attr (call, MOP_TF_COMPLEX "DstT"))
    return mop_tf_cast_to_complex (b, call);

  MopValue *x = mop_arg (call, 0);
  const MopRawAttr *to = mop_need_attr (call, "DstT", MOP_RAW_DTYPE);

  if (to && mop_get_bool (call, "Truncate", FALSE) && mop_dtype_is_float (x->dtype)
      && mop_dtype_is_float (to->dtype) && mop_dtype_bits (to->dtype) < mop_dtype_bits (x->dtype))
    return mop_refuse (b, "the IR rounds floats that it narrows, and cannot truncate them");
  return to ? mop_lower_cast (b, x, to->dtype) : x;
}

/* Without `incompatible_shape_error`, operands that do not broadcast are just unequal. Here they
 * are an error all the same, never a wrong answer. */
#define LENIENT .harmless = "incompatible_shape_error"

/* clang-format off */
const MopTranslator mop_tf_arithmetic[] = {
  { "Abs",               0, mop_translate_wrapping_sign, MOP_OP_Abs },
  { "AccumulateNV2",     0, mop_translate_chain, MOP_OP_Add, .harmless = "shape" },
  { "Acos",              0, MOP_SAME_AS (Acos) },
  { "Acosh",             0, MOP_SAME_AS (Acosh) },
  { "Add",               0, translate_wrapping, MOP_OP_Add },
  { "AddN",              0, mop_translate_chain, MOP_OP_Add },
  { "AddV2",             0, translate_wrapping, MOP_OP_Add },
  { "ApproximateEqual",  0, translate_near },
  { "Asin",              0, MOP_SAME_AS (Asin) },
  { "Asinh",             0, MOP_SAME_AS (Asinh) },
  { "Atan",              0, MOP_SAME_AS (Atan) },
  { "Atan2",             0, mop_translate_atan2 },
  { "Atanh",             0, MOP_SAME_AS (Atanh) },
  { "BiasAdd",           0, translate_bias_add },
  { "BiasAddV1",         0, translate_bias_add },
  { "BitwiseAnd",        0, MOP_SAME_AS (BitwiseAnd) },
  { "BitwiseOr",         0, MOP_SAME_AS (BitwiseOr) },
  { "BitwiseXor",        0, MOP_SAME_AS (BitwiseXor) },
  { "Cast",              0, translate_cast, .harmless = "SrcT DstT" },
  { "Ceil",              0, MOP_SAME_AS (Ceiling) },
  { "ClipByValue",       0, translate_clip },
  { "Cos",               0, MOP_SAME_AS (Cos) },
  { "Cosh",              0, MOP_SAME_AS (Cosh) },
  { "Div",               0, translate_wrapping, MOP_OP_Divide },
  { "DivNoNan",          0, translate_div_no_nan },
  { "Elu",               0, mop_translate_elu },
  { "Equal",             0, MOP_SAME_AS (Equal), LENIENT },
  { "Erf",               0, MOP_SAME_AS (Erf) },
  { "Erfc",              0, MOP_SAME_AS (Erfc) },
  { "Exp",               0, MOP_SAME_AS (Exp) },
  { "Expm1",             0, mop_translate_expm1 },
  { "Floor",             0, MOP_SAME_AS (Floor) },
  { "FloorDiv",          0, mop_tf_floor_div },
  { "FloorMod",          0, MOP_SAME_AS (FloorMod) },
  { "Greater",           0, MOP_SAME_AS (Greater) },
  { "GreaterEqual",      0, MOP_SAME_AS (GreaterEqual) },
  { "Inv",               0, mop_translate_reciprocal },
  { "Invert",            0, MOP_SAME_AS (BitwiseNot) },
  { "IsFinite",          0, MOP_SAME_AS (IsFinite) },
  { "IsInf",             0, translate_is_inf },
  { "IsNan",             0, MOP_SAME_AS (IsNaN) },
  { "LeakyRelu",         0, translate_leaky_relu },
  { "LeftShift",         0, translate_shift, MOP_OP_BitwiseLeftShift },
  { "Less",              0, MOP_SAME_AS (Less) },
  { "LessEqual",         0, MOP_SAME_AS (LessEqual) },
  { "Log",               0, MOP_SAME_AS (Log) },
  { "Log1p",             0, mop_translate_log1p },
  { "LogicalAnd",        0, MOP_SAME_AS (LogicalAnd) },
  { "LogicalNot",        0, MOP_SAME_AS (LogicalNot) },
  { "LogicalOr",         0, MOP_SAME_AS (LogicalOr) },
  { "Maximum",           0, MOP_SAME_AS (Maximum) },
  { "Minimum",           0, MOP_SAME_AS (Minimum) },
  { "Mod",               0, MOP_SAME_AS (Mod) },
  { "Mul",               0, translate_wrapping, MOP_OP_Multiply },
  { "MulNoNan",          0, translate_mul_no_nan },
  { "Neg",               0, mop_translate_wrapping_sign, MOP_OP_Negative },
  { "NotEqual",          0, MOP_SAME_AS (NotEqual), LENIENT },
  { "Pow",               0, MOP_SAME_AS (Power) },
  { "RealDiv",           0, MOP_SAME_AS (Divide) },
  { "Reciprocal",        0, mop_translate_reciprocal },
  { "Relu",              0, MOP_SAME_AS (Relu) },
  { "Relu6",             0, mop_tf_relu6 },
  { "RightShift",        0, translate_shift, MOP_OP_BitwiseRightShift },
  { "Rint",              0, mop_tf_round },
  { "Round",             0, mop_tf_round },
  { "Rsqrt",             0, mop_tf_rsqrt },
  { "Select",            0, mop_tf_select },
  { "SelectV2",          0, MOP_SAME_AS (Select) },
  { "Selu",              0, translate_selu },
  { "Sigmoid",           0, MOP_SAME_AS (Sigmoid) },
  { "Sign",              0, MOP_SAME_AS (Sign) },
  { "Sin",               0, MOP_SAME_AS (Sin) },
  { "Sinh",              0, MOP_SAME_AS (Sinh) },
  { "Softplus",          0, MOP_SAME_AS (SoftPlus) },
  { "Softsign",          0, MOP_SAME_AS (SoftSign) },
  { "Sqrt",              0, MOP_SAME_AS (Sqrt) },
  { "Square",            0, mop_translate_square },
  { "SquaredDifference", 0, MOP_SAME_AS (SquaredDifference) },
  { "Sub",               0, translate_wrapping, MOP_OP_Subtract },
  { "Tan",               0, MOP_SAME_AS (Tan) },
  { "Tanh",              0, MOP_SAME_AS (Tanh) },
  { "TruncateDiv",       0, translate_trunc_div },
  { "TruncateMod",       0, MOP_SAME_AS (Mod) },
  { "Xdivy",             0, translate_xdivy },
  { "Xlog1py",           0, translate_xlog1py },
  { "Xlogy",             0, translate_xlogy },
  { "swish_f32",         0, MOP_SAME_AS (Swish) },
  { NULL },
};
/* clang-format on */
