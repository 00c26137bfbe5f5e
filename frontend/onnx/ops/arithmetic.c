/* Arithmetic, logic and comparisons, element by element. */
#include "frontend/common/lower/activation.h"
#include "frontend/common/lower/casting.h"
#include "frontend/onnx/onnx.h"

/* Until opset 7 the second operand could be laid along the first from `axis` on. */
static MopValue *
second_operand (MopBuilder *b, MopCall *call)
{
  MopValue *y = mop_arg (call, 1);
  gint rank;

  if (call->version >= 7)
    return y;
  if (mop_has_attr (call, "axis") + mop_get_bool (call, "broadcast", FALSE) < 2
      || mop_dim_is (mop_shape_count (y->shape), 1))
    return y;
  rank = mop_need_rank (b, mop_arg (call, 0));
  return mop_align_operand (b, y, mop_need_axis (b, mop_need_int (call, "axis"), rank), rank);
}

static MopValue *
translate_binary (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);

  return mop_lower_wrapping (b, call->row->variant, x, second_operand (b, call));
}

static MopValue *
translate_pow (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *y = second_operand (b, call), *base;

  /* Half precision would round an exponent of another type. */
  if (mop_dtype_is_float (x->dtype) ? mop_dtype_bits (x->dtype) >= 32 || y->dtype == x->dtype
                                    : !mop_dtype_is_float (y->dtype))
    return mop_power (b, x, mop_cast (b, y, x->dtype));
  base = mop_cast (b, x, MOP_F32);
  return mop_cast (b, mop_power (b, base, mop_cast (b, y, MOP_F32)), x->dtype);
}

static MopValue *
translate_mod (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *y = mop_arg (call, 1);

  return mop_get_bool (call, "fmod", FALSE) ? mop_mod (b, x, y) : mop_floor_mod (b, x, y);
}

/* A shift by a negative amount, or by all the bits, leaves only what the sign extends. */
static MopValue *
translate_bit_shift (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0), *y = mop_arg (call, 1), *zero = mop_scalar_like (b, x, 0);
  MopValue *last = mop_scalar_like (b, x, mop_dtype_bits (x->dtype) - 1);
  MopValue *fits = mop_logical_and (b, mop_greater_equal (b, y, zero), mop_less_equal (b, y, last));
  gboolean is_left = mop_get_choice (call, "direction", "RIGHT LEFT", 0);
  MopOp op = is_left ? MOP_OP_BitwiseLeftShift : MOP_OP_BitwiseRightShift;
  MopValue *shifted = mop_lower_wrapping (b, op, x, mop_select (b, fits, y, last));
  gint64 all_fit;

  mop_need_string (call, "direction");
  if ((mop_value_is_constant (fits) && mop_value_get_int (fits, &all_fit) && all_fit)
      || (!is_left && mop_dtype_is_signed (x->dtype)))
    return shifted;
  return mop_select (b, fits, shifted, zero);
}

static MopValue *
translate_mean (MopBuilder *b, MopCall *call)
{
  MopValue *sum = mop_translate_chain (b, call);

  return mop_divide (b, sum, mop_scalar_like (b, sum, call->n_args));
}

static MopValue *
translate_is_inf (MopBuilder *b, MopCall *call)
{
  return mop_is_inf (b, mop_arg (call, 0), mop_get_bool (call, "detect_negative", TRUE),
                     mop_get_bool (call, "detect_positive", TRUE));
}

static MopValue *
translate_round (MopBuilder *b, MopCall *call)
{
  return mop_round (b, mop_arg (call, 0), MOP_ROUND_HALF_TO_EVEN);
}

static MopValue *
clip_limit (MopBuilder *b, MopCall *call, const char *name, guint index)
{
  if (call->version >= 11)
    return mop_optional_arg (call, index);
  if (!mop_has_attr (call, name))
    return NULL;
  return mop_scalar_like (b, mop_arg (call, 0), mop_need_float (call, name));
}

static MopValue *
translate_clip (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopValue *low = clip_limit (b, call, "min", 1), *high = clip_limit (b, call, "max", 2);

  return mop_lower_clip (b, x, low ? mop_as_scalar (b, low) : NULL,
                         high ? mop_as_scalar (b, high) : NULL);
}

/* clang-format off */
const MopTranslator mop_onnx_arithmetic[] = {
  { "Abs",            1,  mop_translate_wrapping_sign, MOP_OP_Abs },
  { "Acos",           7,  MOP_SAME_AS (Acos) },
  { "Acosh",          9,  MOP_SAME_AS (Acosh) },
  { "Add",            1,  translate_binary, MOP_OP_Add },
  { "And",            1,  translate_binary, MOP_OP_LogicalAnd },
  { "Asin",           7,  MOP_SAME_AS (Asin) },
  { "Asinh",          9,  MOP_SAME_AS (Asinh) },
  { "Atan",           7,  MOP_SAME_AS (Atan) },
  { "Atanh",          9,  MOP_SAME_AS (Atanh) },
  { "BitShift",       11, translate_bit_shift },
  { "BitwiseAnd",     18, MOP_SAME_AS (BitwiseAnd) },
  { "BitwiseNot",     18, MOP_SAME_AS (BitwiseNot) },
  { "BitwiseOr",      18, MOP_SAME_AS (BitwiseOr) },
  { "BitwiseXor",     18, MOP_SAME_AS (BitwiseXor) },
  { "Ceil",           1,  MOP_SAME_AS (Ceiling) },
  { "Clip",           1,  translate_clip },
  { "Cos",            7,  MOP_SAME_AS (Cos) },
  { "Cosh",           9,  MOP_SAME_AS (Cosh) },
  { "Div",            1,  translate_binary, MOP_OP_Divide },
  { "Equal",          1,  translate_binary, MOP_OP_Equal },
  { "Erf",            9,  MOP_SAME_AS (Erf) },
  { "Exp",            1,  MOP_SAME_AS (Exp) },
  { "Expm1",          29, mop_translate_expm1 },
  { "Floor",          1,  MOP_SAME_AS (Floor) },
  { "Greater",        1,  translate_binary, MOP_OP_Greater },
  { "GreaterOrEqual", 12, MOP_SAME_AS (GreaterEqual) },
  { "IsInf",          10, translate_is_inf },
  { "IsNaN",          9,  MOP_SAME_AS (IsNaN) },
  { "Less",           1,  translate_binary, MOP_OP_Less },
  { "LessOrEqual",    12, MOP_SAME_AS (LessEqual) },
  { "Log",            1,  MOP_SAME_AS (Log) },
  { "Log1p",          29, mop_translate_log1p },
  { "Max",            1,  mop_translate_chain, MOP_OP_Maximum },
  { "Mean",           1,  translate_mean, MOP_OP_Add },
  { "Min",            1,  mop_translate_chain, MOP_OP_Minimum },
  { "Mod",            10, translate_mod },
  { "Mul",            1,  translate_binary, MOP_OP_Multiply },
  { "Neg",            1,  mop_translate_wrapping_sign, MOP_OP_Negative },
  { "Not",            1,  MOP_SAME_AS (LogicalNot) },
  { "Or",             1,  translate_binary, MOP_OP_LogicalOr },
  { "Pow",            1,  translate_pow },
  { "Reciprocal",     1,  mop_translate_reciprocal },
  { "Round",          11, translate_round },
  { "Sign",           9,  MOP_SAME_AS (Sign) },
  { "Sin",            7,  MOP_SAME_AS (Sin) },
  { "Sinh",           9,  MOP_SAME_AS (Sinh) },
  { "Sqrt",           1,  MOP_SAME_AS (Sqrt) },
  { "Sub",            1,  translate_binary, MOP_OP_Subtract },
  { "Sum",            1,  mop_translate_chain, MOP_OP_Add },
  { "Tan",            7,  MOP_SAME_AS (Tan) },
  { "Where",          9,  MOP_SAME_AS (Select) },
  { "Xor",            1,  translate_binary, MOP_OP_LogicalXor },
  { NULL },
};
/* clang-format on */
