/* Arithmetic, logic and comparisons of several operands, element by element. */
#include "frontend/pytorch/pytorch.h"

/* @x times the argument @factor, if the op has that. */
static MopValue *
scale (MopBuilder *b, MopCall *call, MopValue *x, const char *factor)
{
  const MopRawAttr *attr = mop_get_attr (call, factor);

  if (!attr || (attr->kind != MOP_RAW_DATA && mop_need_float (call, factor) == 1))
    return x;
  return mop_lower_wrapping (b, MOP_OP_Multiply, x, mop_torch_promoted (call, factor));
}

static MopValue *
translate_binary (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self");

  return mop_lower_wrapping (b, call->row->variant, x,
                             scale (b, call, mop_torch_promoted (call, "other"), "alpha"));
}

/* The operands are not promoted, since in place the result may be of any type. */
static MopValue *
translate_logical (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg_as (call, "self", MOP_BOOLEAN);

  if (call->row->variant == MOP_OP_LogicalNot)
    return mop_logical_not (b, x);
  return mop_lower_wrapping (b, call->row->variant, x,
                             mop_torch_arg_as (call, "other", MOP_BOOLEAN));
}

static MopValue *
translate_rsub (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "other");

  return mop_lower_wrapping (b, MOP_OP_Subtract, x,
                             scale (b, call, mop_torch_promoted (call, "self"), "alpha"));
}

static MopValue *
translate_floor_divide (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self");

  return mop_lower_floor_divide (b, x, mop_torch_promoted (call, "other"));
}

static MopValue *
translate_divide (MopBuilder *b, MopCall *call)
{
  enum
  {
    TRUNC,
    FLOOR,
    EXACT
  } mode = mop_get_choice (call, "rounding_mode", "trunc floor", EXACT);
  MopValue *x, *y;

  if (mode == FLOOR)
    return translate_floor_divide (b, call);
  x = mop_torch_promoted (call, "self");
  y = mop_torch_promoted (call, "other");
  return mode == TRUNC ? mop_lower_truncating_divide (b, x, y)
                       : mop_lower_wrapping (b, MOP_OP_Divide, x, y);
}

static MopValue *
translate_addc (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self"),
           *first = scale (b, call, mop_torch_promoted (call, "tensor1"), "value");

  return mop_lower_wrapping (
      b, MOP_OP_Add, x,
      mop_lower_wrapping (b, call->row->variant, first, mop_torch_promoted (call, "tensor2")));
}

static MopValue *
translate_lerp (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self"),
           *gap = mop_subtract (b, mop_torch_promoted (call, "end"), x);

  return mop_add (b, x, mop_multiply (b, gap, mop_torch_promoted (call, "weight")));
}

typedef enum
{
  ARC_TANGENT,
  COPY_SIGN,
  HYPOTENUSE,
  LOG_ADD_EXP,
  X_LOG_Y,
} Formula;

static MopValue *
translate_formula (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self"), *y = mop_torch_promoted (call, "other"),
           *zero = mop_scalar_like (b, x, 0);

  switch ((Formula)call->row->variant)
    {
    case ARC_TANGENT:
      return mop_lower_atan2 (b, x, y);
    case COPY_SIGN:
      x = mop_abs (b, x);
      return mop_select (
          b, mop_less (b, mop_add (b, y, mop_divide (b, mop_scalar_like (b, y, 1), y)), zero),
          mop_negative (b, x), x);
    case HYPOTENUSE:
      return mop_sqrt (b, mop_add (b, mop_multiply (b, x, x), mop_multiply (b, y, y)));
    case LOG_ADD_EXP:
      return mop_lower_log_add_exp (b, x, y);
    default:
      return mop_select (b, mop_equal (b, x, zero), zero, mop_multiply (b, x, mop_log (b, y)));
    }
}

/* A NaN gives way to the other operand. */
static MopValue *
translate_extreme_number (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_promoted (call, "self"), *y = mop_torch_promoted (call, "other"),
           *best = mop_lower_wrapping (b, call->row->variant, x, y);

  if (!mop_dtype_is_float (x->dtype))
    return best;
  return mop_select (b, mop_is_nan (b, x), y, mop_select (b, mop_is_nan (b, y), x, best));
}

static MopValue *
translate_compare (MopBuilder *b, MopCall *call)
{
  MopDType common = mop_torch_common_dtype (call, "self", "other");
  MopDType dtype = common == MOP_BOOLEAN ? MOP_I32 : common;
  MopValue *x = mop_torch_arg_as (call, "self", dtype);

  return mop_lower_wrapping (b, call->row->variant, x, mop_torch_arg_as (call, "other", dtype));
}

static MopValue *
translate_isclose (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_torch_arg_as (call, "self", MOP_F32),
           *y = mop_torch_arg_as (call, "other", MOP_F32);
  MopValue *allowed =
      mop_affine (b, mop_abs (b, y), mop_need_float (call, "rtol"), mop_need_float (call, "atol"));
  MopValue *gap = mop_abs (b, mop_subtract (b, x, y)), *is_near = mop_less_equal (b, gap, allowed);

  is_near =
      mop_logical_or (b, mop_logical_and (b, is_near, mop_is_finite (b, gap)), mop_equal (b, x, y));
  return mop_get_bool (call, "equal_nan", FALSE) ? mop_logical_or (
             b, is_near, mop_logical_and (b, mop_is_nan (b, x), mop_is_nan (b, y)))
                                                 : is_near;
}

/* With only a condition, it lists the places where that holds. */
static MopValue *
translate_where (MopBuilder *b, MopCall *call)
{
  MopValue *condition = mop_torch_arg_as (call, "condition", MOP_BOOLEAN), *then;

  if (!mop_has_attr (call, "self"))
    return mop_torch_give_places (call, condition);
  then = mop_torch_promoted (call, "self");
  return mop_select (b, condition, then, mop_torch_promoted (call, "other"));
}

static MopValue *
translate_masked_fill (MopBuilder *b, MopCall *call)
{
  MopValue *mask = mop_torch_arg_as (call, "mask", MOP_BOOLEAN),
           *value = mop_torch_promoted (call, "value");

  return mop_select (b, mask, value, mop_torch_arg (call, "self"));
}

/* clang-format off */
const MopTranslator mop_torch_arithmetic_rows[] = {
  MOP_TORCH_ROW ("__and__", translate_binary, MOP_OP_BitwiseAnd, "self other"),
  MOP_TORCH_ROW ("__lshift__", translate_binary, MOP_OP_BitwiseLeftShift, "self other"),
  MOP_TORCH_ROW ("__or__", translate_binary, MOP_OP_BitwiseOr, "self other"),
  MOP_TORCH_ROW ("__rshift__", translate_binary, MOP_OP_BitwiseRightShift, "self other"),
  MOP_TORCH_ROW ("__xor__", translate_binary, MOP_OP_BitwiseXor, "self other"),
  MOP_TORCH_ROW ("add", translate_binary, MOP_OP_Add, "self other alpha=1"),
  MOP_TORCH_ROW ("addcdiv", translate_addc, MOP_OP_Divide, "self tensor1 tensor2 value=1"),
  MOP_TORCH_ROW ("addcmul", translate_addc, MOP_OP_Multiply, "self tensor1 tensor2 value=1"),
  MOP_TORCH_ROW ("arctan2", translate_formula, ARC_TANGENT, "self other"),
  MOP_TORCH_ROW ("atan2", translate_formula, ARC_TANGENT, "self other"),
  MOP_TORCH_ROW ("bitwise_and", translate_binary, MOP_OP_BitwiseAnd, "self other"),
  MOP_TORCH_ROW ("bitwise_left_shift", translate_binary, MOP_OP_BitwiseLeftShift, "self other"),
  MOP_TORCH_ROW ("bitwise_or", translate_binary, MOP_OP_BitwiseOr, "self other"),
  MOP_TORCH_ROW ("bitwise_right_shift", translate_binary, MOP_OP_BitwiseRightShift, "self other"),
  MOP_TORCH_ROW ("bitwise_xor", translate_binary, MOP_OP_BitwiseXor, "self other"),
  MOP_TORCH_ROW ("copysign", translate_formula, COPY_SIGN, "self other"),
  MOP_TORCH_ROW ("div", translate_divide, 0, "self other rounding_mode"),
  MOP_TORCH_ROW ("divide", translate_divide, 0, "self other rounding_mode"),
  MOP_TORCH_ROW ("eq", translate_compare, MOP_OP_Equal, "self other"),
  MOP_TORCH_ROW ("floor_divide", translate_floor_divide, 0, "self other"),
  MOP_TORCH_ROW ("fmax", translate_extreme_number, MOP_OP_Maximum, "self other"),
  MOP_TORCH_ROW ("fmin", translate_extreme_number, MOP_OP_Minimum, "self other"),
  MOP_TORCH_ROW ("fmod", translate_binary, MOP_OP_Mod, "self other"),
  MOP_TORCH_ROW ("ge", translate_compare, MOP_OP_GreaterEqual, "self other"),
  MOP_TORCH_ROW ("greater", translate_compare, MOP_OP_Greater, "self other"),
  MOP_TORCH_ROW ("greater_equal", translate_compare, MOP_OP_GreaterEqual, "self other"),
  MOP_TORCH_ROW ("gt", translate_compare, MOP_OP_Greater, "self other"),
  MOP_TORCH_ROW ("hypot", translate_formula, HYPOTENUSE, "self other"),
  MOP_TORCH_ROW ("isclose", translate_isclose, 0, "self other rtol=1e-5 atol=1e-8 equal_nan=0"),
  MOP_TORCH_ROW ("le", translate_compare, MOP_OP_LessEqual, "self other"),
  MOP_TORCH_ROW ("lerp", translate_lerp, 0, "self end weight"),
  MOP_TORCH_ROW ("less", translate_compare, MOP_OP_Less, "self other"),
  MOP_TORCH_ROW ("less_equal", translate_compare, MOP_OP_LessEqual, "self other"),
  MOP_TORCH_ROW ("logaddexp", translate_formula, LOG_ADD_EXP, "self other"),
  MOP_TORCH_ROW ("logical_and", translate_logical, MOP_OP_LogicalAnd, "self other"),
  MOP_TORCH_ROW ("logical_not", translate_logical, MOP_OP_LogicalNot, "self"),
  MOP_TORCH_ROW ("logical_or", translate_logical, MOP_OP_LogicalOr, "self other"),
  MOP_TORCH_ROW ("logical_xor", translate_logical, MOP_OP_LogicalXor, "self other"),
  MOP_TORCH_ROW ("lt", translate_compare, MOP_OP_Less, "self other"),
  MOP_TORCH_ROW ("masked_fill", translate_masked_fill, 0, "self mask value"),
  MOP_TORCH_ROW ("maximum", translate_binary, MOP_OP_Maximum, "self other"),
  MOP_TORCH_ROW ("minimum", translate_binary, MOP_OP_Minimum, "self other"),
  MOP_TORCH_ROW ("mul", translate_binary, MOP_OP_Multiply, "self other"),
  MOP_TORCH_ROW ("multiply", translate_binary, MOP_OP_Multiply, "self other"),
  MOP_TORCH_ROW ("ne", translate_compare, MOP_OP_NotEqual, "self other"),
  MOP_TORCH_ROW ("not_equal", translate_compare, MOP_OP_NotEqual, "self other"),
  MOP_TORCH_ROW ("pow", translate_binary, MOP_OP_Power, "self other|exponent"),
  MOP_TORCH_ROW ("remainder", translate_binary, MOP_OP_FloorMod, "self other"),
  MOP_TORCH_ROW ("rsub", translate_rsub, 0, "self other alpha=1"),
  MOP_TORCH_ROW ("sub", translate_binary, MOP_OP_Subtract, "self other alpha=1"),
  MOP_TORCH_ROW ("subtract", translate_binary, MOP_OP_Subtract, "self other alpha=1"),
  MOP_TORCH_ROW ("true_divide", translate_divide, 0, "self other"),
  MOP_TORCH_ROW ("where", translate_where, 0, "condition self other"),
  MOP_TORCH_ROW ("xlogy", translate_formula, X_LOG_Y, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "add", translate_binary, MOP_OP_Add, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "and_", translate_binary, MOP_OP_BitwiseAnd, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "eq", translate_compare, MOP_OP_Equal, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "floordiv", translate_floor_divide, 0, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "ge", translate_compare, MOP_OP_GreaterEqual, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "gt", translate_compare, MOP_OP_Greater, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "le", translate_compare, MOP_OP_LessEqual, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "lshift", translate_binary, MOP_OP_BitwiseLeftShift,
      "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "lt", translate_compare, MOP_OP_Less, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "mod", translate_binary, MOP_OP_FloorMod, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "mul", translate_binary, MOP_OP_Multiply, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "ne", translate_compare, MOP_OP_NotEqual, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "or_", translate_binary, MOP_OP_BitwiseOr, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "pow", translate_binary, MOP_OP_Power, "self other|exponent"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "rshift", translate_binary, MOP_OP_BitwiseRightShift,
      "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "sub", translate_binary, MOP_OP_Subtract, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "sym_ite", translate_where, 0, "condition self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "sym_max", translate_binary, MOP_OP_Maximum, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "sym_min", translate_binary, MOP_OP_Minimum, "self other"),
  MOP_TORCH_ROW_IN (MOP_TORCH_PYTHON, "truediv", translate_divide, 0, "self other"),
  { NULL },
};
/* clang-format on */
