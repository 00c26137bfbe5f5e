/* Functions of one operand, element by element. */
#include "frontend/pytorch/pytorch.h"

#include <math.h>

#define FORMULA(name, expression)                                                                  \
  static MopValue *translate_##name (MopBuilder *b, MopCall *call)                                 \
  {                                                                                                \
    MopValue *x = mop_torch_promoted (call, "self");                                               \
                                                                                                   \
    return (expression);                                                                           \
  }

static MopValue *
one_over (MopBuilder *b, MopValue *x)
{
  return mop_divide (b, mop_scalar_like (b, x, 1), x);
}

static MopValue *
is (MopBuilder *b, MopValue *x, gdouble number)
{
  return mop_equal (b, x, mop_scalar_like (b, x, number));
}

static MopValue *
is_negative (MopBuilder *b, MopValue *x)
{
  return mop_less (b, x, mop_scalar_like (b, x, 0));
}

static MopValue *
toward_zero (MopBuilder *b, MopValue *x)
{
  return mop_dtype_is_float (x->dtype)
             ? mop_select (b, is_negative (b, x), mop_ceiling (b, x), mop_floor (b, x))
             : x;
}

static MopValue *
sinc (MopBuilder *b, MopValue *x)
{
  MopValue *angle = mop_affine (b, x, G_PI, 0);

  return mop_select (b, is (b, x, 0), mop_scalar_like (b, x, 1),
                     mop_divide (b, mop_sin (b, angle), angle));
}

FORMULA (deg2rad, mop_affine (b, x, G_PI / 180, 0))
FORMULA (exp2, mop_power (b, mop_scalar_like (b, x, 2), x))
FORMULA (expm1, mop_lower_expm1 (b, x))
FORMULA (frac, mop_subtract (b, x, toward_zero (b, x)))
FORMULA (log10, mop_affine (b, mop_log (b, x), 1 / G_LN10, 0))
FORMULA (log1p, mop_lower_log1p (b, x))
FORMULA (log2, mop_affine (b, mop_log (b, x), 1 / G_LN2, 0))
FORMULA (ndtr, mop_affine (b, mop_erfc (b, mop_affine (b, x, -1 / G_SQRT2, 0)), 0.5, 0))
FORMULA (rad2deg, mop_affine (b, x, 180 / G_PI, 0))
FORMULA (reciprocal, one_over (b, x))
FORMULA (rsqrt, one_over (b, mop_sqrt (b, x)))
FORMULA (sinc, sinc (b, x))
FORMULA (square, mop_lower_wrapping (b, MOP_OP_Multiply, x, x))
FORMULA (trunc, toward_zero (b, x))
FORMULA (invert, x->dtype == MOP_BOOLEAN ? mop_logical_not (b, x) : mop_bitwise_not (b, x))

static MopValue *
translate_unary (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self");

  return mop_build (b, call->row->variant, &x, 1, NULL);
}

/* Python's floor and ceil give an integer of a float. */
static MopValue *
translate_whole (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");

  return mop_dtype_is_float (x->dtype) ? mop_build (b, call->row->variant, &x, 1, NULL) : x;
}

static MopValue *
translate_round (MopBuilder *b, MopCall *call)
{
  return mop_lower_round (b, mop_torch_arg (call, "self"), mop_get_int (call, "decimals", 0),
                          MOP_ROUND_HALF_TO_EVEN);
}

static MopValue *
translate_logit (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self");

  if (mop_has_attr (call, "eps"))
    x = mop_clamp (b, x, mop_need_float (call, "eps"), 1 - mop_need_float (call, "eps"));
  return mop_log (b, mop_divide (b, x, mop_affine (b, x, -1, 1)));
}

typedef enum
{
  NOT_A_NUMBER,
  TOO_LOW = 1,
  TOO_HIGH = 2,
  FINITE = 4,
} Class;

static MopValue *
translate_classify (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self");
  Class wanted = call->row->variant;

  if (!mop_dtype_is_float (x->dtype))
    return mop_full (b, mop_shape (b, x), MOP_BOOLEAN, wanted == FINITE);
  if (wanted == NOT_A_NUMBER || wanted == FINITE)
    return (wanted == FINITE ? mop_is_finite : mop_is_nan) (b, x);
  return mop_is_inf (b, x, (wanted & TOO_LOW) != 0, (wanted & TOO_HIGH) != 0);
}

static MopValue *
translate_signbit (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_cast (b, mop_torch_arg (call, "self"), MOP_F32);

  return mop_logical_or (b, is_negative (b, x), is_negative (b, one_over (b, x)));
}

static MopValue *
translate_nan_to_num (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg (call, "self"), *y;
  gdouble most = x->dtype == MOP_F16 ? 65504 : x->dtype == MOP_BF16 ? 0x1.fep127 : G_MAXFLOAT;

  if (!mop_dtype_is_float (x->dtype))
    return x;
  y = mop_select (b, mop_is_nan (b, x), mop_scalar_like (b, x, mop_get_float (call, "nan", 0)), x);
  y = mop_select (b, mop_is_inf (b, x, FALSE, TRUE),
                  mop_scalar_like (b, x, mop_get_float (call, "posinf", most)), y);
  return mop_select (b, mop_is_inf (b, x, TRUE, FALSE),
                     mop_scalar_like (b, x, mop_get_float (call, "neginf", -most)), y);
}

/* clang-format off */
const MopTranslator mop_torch_functions_rows[] = {
  MOP_TORCH_ROW ("abs", mop_translate_wrapping_sign, MOP_OP_Abs, "self"),
  MOP_TORCH_ROW ("absolute", mop_translate_wrapping_sign, MOP_OP_Abs, "self"),
  MOP_TORCH_ROW ("acos", translate_unary, MOP_OP_Acos, "self"),
  MOP_TORCH_ROW ("acosh", translate_unary, MOP_OP_Acosh, "self"),
  MOP_TORCH_ROW ("arccos", translate_unary, MOP_OP_Acos, "self"),
  MOP_TORCH_ROW ("arccosh", translate_unary, MOP_OP_Acosh, "self"),
  MOP_TORCH_ROW ("arcsin", translate_unary, MOP_OP_Asin, "self"),
  MOP_TORCH_ROW ("arcsinh", translate_unary, MOP_OP_Asinh, "self"),
  MOP_TORCH_ROW ("arctan", translate_unary, MOP_OP_Atan, "self"),
  MOP_TORCH_ROW ("arctanh", translate_unary, MOP_OP_Atanh, "self"),
  MOP_TORCH_ROW ("asin", translate_unary, MOP_OP_Asin, "self"),
  MOP_TORCH_ROW ("asinh", translate_unary, MOP_OP_Asinh, "self"),
  MOP_TORCH_ROW ("atan", translate_unary, MOP_OP_Atan, "self"),
  MOP_TORCH_ROW ("atanh", translate_unary, MOP_OP_Atanh, "self"),
  MOP_TORCH_ROW ("bitwise_not", translate_invert, 0, "self"),
  MOP_TORCH_ROW ("ceil", translate_whole, MOP_OP_Ceiling, "self"),
  MOP_TORCH_ROW ("cos", translate_unary, MOP_OP_Cos, "self"),
  MOP_TORCH_ROW ("cosh", translate_unary, MOP_OP_Cosh, "self"),
  MOP_TORCH_ROW ("deg2rad", translate_deg2rad, 0, "self"),
  MOP_TORCH_ROW ("erf", translate_unary, MOP_OP_Erf, "self"),
  MOP_TORCH_ROW ("erfc", translate_unary, MOP_OP_Erfc, "self"),
  MOP_TORCH_ROW ("exp", translate_unary, MOP_OP_Exp, "self"),
  MOP_TORCH_ROW ("exp2", translate_exp2, 0, "self"),
  MOP_TORCH_ROW ("expm1", translate_expm1, 0, "self"),
  MOP_TORCH_ROW ("fix", translate_trunc, 0, "self"),
  MOP_TORCH_ROW ("floor", translate_whole, MOP_OP_Floor, "self"),
  MOP_TORCH_ROW ("frac", translate_frac, 0, "self"),
  MOP_TORCH_ROW ("hardsigmoid", translate_unary, MOP_OP_HSigmoid, "self"),
  MOP_TORCH_ROW ("hardswish", translate_unary, MOP_OP_HSwish, "self"),
  MOP_TORCH_ROW ("isfinite", translate_classify, FINITE, "self"),
  MOP_TORCH_ROW ("isinf", translate_classify, TOO_LOW | TOO_HIGH, "self"),
  MOP_TORCH_ROW ("isnan", translate_classify, NOT_A_NUMBER, "self"),
  MOP_TORCH_ROW ("isneginf", translate_classify, TOO_LOW, "self"),
  MOP_TORCH_ROW ("isposinf", translate_classify, TOO_HIGH, "self"),
  MOP_TORCH_ROW ("log", translate_unary, MOP_OP_Log, "self"),
  MOP_TORCH_ROW ("log10", translate_log10, 0, "self"),
  MOP_TORCH_ROW ("log1p", translate_log1p, 0, "self"),
  MOP_TORCH_ROW ("log2", translate_log2, 0, "self"),
  MOP_TORCH_ROW ("logit", translate_logit, 0, "self eps"),
  MOP_TORCH_ROW ("mish", translate_unary, MOP_OP_Mish, "self"),
  MOP_TORCH_ROW ("nan_to_num", translate_nan_to_num, 0, "self nan posinf neginf"),
  MOP_TORCH_ROW ("neg", mop_translate_wrapping_sign, MOP_OP_Negative, "self"),
  MOP_TORCH_ROW ("negative", mop_translate_wrapping_sign, MOP_OP_Negative, "self"),
  MOP_TORCH_ROW ("rad2deg", translate_rad2deg, 0, "self"),
  MOP_TORCH_ROW ("reciprocal", translate_reciprocal, 0, "self"),
  MOP_TORCH_ROW ("relu", translate_unary, MOP_OP_Relu, "self"),
  MOP_TORCH_ROW ("round", translate_round, 0, "self decimals"),
  MOP_TORCH_ROW ("rsqrt", translate_rsqrt, 0, "self"),
  MOP_TORCH_ROW ("sgn", translate_unary, MOP_OP_Sign, "self"),
  MOP_TORCH_ROW ("sigmoid", translate_unary, MOP_OP_Sigmoid, "self"),
  MOP_TORCH_ROW ("sign", translate_unary, MOP_OP_Sign, "self"),
  MOP_TORCH_ROW ("signbit", translate_signbit, 0, "self"),
  MOP_TORCH_ROW ("sin", translate_unary, MOP_OP_Sin, "self"),
  MOP_TORCH_ROW ("sinc", translate_sinc, 0, "self"),
  MOP_TORCH_ROW ("sinh", translate_unary, MOP_OP_Sinh, "self"),
  MOP_TORCH_ROW ("special_erf", translate_unary, MOP_OP_Erf, "self"),
  MOP_TORCH_ROW ("special_erfc", translate_unary, MOP_OP_Erfc, "self"),
  MOP_TORCH_ROW ("special_exp2", translate_exp2, 0, "self"),
  MOP_TORCH_ROW ("special_expit", translate_unary, MOP_OP_Sigmoid, "self"),
  MOP_TORCH_ROW ("special_expm1", translate_expm1, 0, "self"),
  MOP_TORCH_ROW ("special_log1p", translate_log1p, 0, "self"),
  MOP_TORCH_ROW ("special_logit", translate_logit, 0, "self eps"),
  MOP_TORCH_ROW ("special_ndtr", translate_ndtr, 0, "self"),
  MOP_TORCH_ROW ("special_sinc", translate_sinc, 0, "self"),
  MOP_TORCH_ROW ("sqrt", translate_unary, MOP_OP_Sqrt, "self"),
  MOP_TORCH_ROW ("square", translate_square, 0, "self"),
  MOP_TORCH_ROW ("tan", translate_unary, MOP_OP_Tan, "self"),
  MOP_TORCH_ROW ("tanh", translate_unary, MOP_OP_Tanh, "self"),
  MOP_TORCH_ROW ("trunc", translate_trunc, 0, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "_sym_sqrt", translate_unary, MOP_OP_Sqrt, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "abs", mop_translate_wrapping_sign, MOP_OP_Abs, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "ceil", translate_whole, MOP_OP_Ceiling, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "floor", translate_whole, MOP_OP_Floor, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "neg", mop_translate_wrapping_sign, MOP_OP_Negative, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "pos", mop_torch_translate_self, 0, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "round", translate_round, 0, "self decimals"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "sym_float", mop_torch_translate_self, 0, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "sym_int", mop_torch_translate_self, 0, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "sym_not", translate_unary, MOP_OP_LogicalNot, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "sym_sqrt", translate_unary, MOP_OP_Sqrt, "self"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "trunc", mop_torch_translate_self, 0, "self"),
  { NULL },
};
/* clang-format on */
