#include "frontend/common/lower/casting.h"

#include <math.h>

MopValue *
mop_lower_wrap (MopBuilder *b, MopValue *x, MopDType dtype)
{
  gdouble range = ldexp (1, (int)mop_dtype_bits (dtype));
  gdouble half = mop_dtype_is_signed (dtype) ? range / 2 : 0;

  if (mop_value_is_constant (x))
    return mop_cast (b, x, dtype);
  x = mop_affine (b, mop_cast (b, x, MOP_I32), 1, half);
  x = mop_bitwise_and (b, x, mop_scalar_like (b, x, range - 1));
  return mop_cast (b, mop_affine (b, x, 1, -half), dtype);
}

static gboolean
may_overflow (MopDType from, MopDType to)
{
  if (!mop_dtype_is_integer (from) || !mop_dtype_is_integer (to) || mop_dtype_bits (to) > 16)
    return FALSE;
  if (mop_dtype_is_signed (from) == mop_dtype_is_signed (to))
    return mop_dtype_bits (from) > mop_dtype_bits (to);
  return mop_dtype_is_signed (from) || mop_dtype_bits (from) >= mop_dtype_bits (to);
}

MopValue *
mop_lower_cast (MopBuilder *b, MopValue *x, MopDType dtype)
{
  if (dtype == MOP_BOOLEAN && mop_dtype_bits (x->dtype) >= 16)
    return mop_not_equal (b, x, mop_scalar_like (b, x, 0));
  return may_overflow (x->dtype, dtype) ? mop_lower_wrap (b, x, dtype) : mop_cast (b, x, dtype);
}

static gboolean
needs_room (MopOp op)
{
  return op == MOP_OP_Add || op == MOP_OP_Subtract || op == MOP_OP_Multiply || op == MOP_OP_Divide
         || op == MOP_OP_BitwiseLeftShift || op == MOP_OP_BitwiseRightShift;
}

static MopOp
for_booleans (MopOp op)
{
  if (op == MOP_OP_Add || op == MOP_OP_Maximum || op == MOP_OP_BitwiseOr)
    return MOP_OP_LogicalOr;
  if (op == MOP_OP_Multiply || op == MOP_OP_Minimum || op == MOP_OP_BitwiseAnd)
    return MOP_OP_LogicalAnd;
  return op == MOP_OP_BitwiseXor ? MOP_OP_LogicalXor : op;
}

MopValue *
mop_lower_wrapping (MopBuilder *b, MopOp op, MopValue *x, MopValue *y)
{
  MopValue *operands[] = { x, y };

  if (x->dtype == MOP_BOOLEAN)
    op = for_booleans (op);
  if (!mop_dtype_is_integer (x->dtype) || mop_dtype_bits (x->dtype) > 16 || y->dtype != x->dtype
      || !needs_room (op))
    return mop_build (b, op, operands, 2, NULL);
  for (guint i = 0; i < 2; i++)
    operands[i] = mop_cast (b, operands[i], MOP_I32);
  return mop_lower_wrap (b, mop_build (b, op, operands, 2, NULL), x->dtype);
}

MopValue *
mop_widen_integers (MopBuilder *b, MopValue *x)
{
  return may_overflow (MOP_I32, x->dtype) ? mop_cast (b, x, MOP_I32) : x;
}

MopValue *
mop_lower_reduction (MopBuilder *b, MopOp op, MopValue *x, MopValue *axes, gboolean keep_axes)
{
  MopDType dtype = x->dtype;

  if (dtype == MOP_BOOLEAN && (op == MOP_OP_ReduceMax || op == MOP_OP_ReduceSum))
    op = MOP_OP_ReduceLogicalOr;
  else if (dtype == MOP_BOOLEAN && (op == MOP_OP_ReduceMin || op == MOP_OP_ReduceProd))
    op = MOP_OP_ReduceLogicalAnd;
  else if (op == MOP_OP_ReduceSum || op == MOP_OP_ReduceProd)
    x = mop_widen_integers (b, x);

  x = mop_build (b, op, (MopValue *[]){ x, axes }, 2, &(MopReduceAttrs){ keep_axes });
  return mop_lower_cast (b, x, dtype);
}

MopValue *
mop_lower_cum_sum (MopBuilder *b, MopValue *x, MopValue *axis, gboolean exclusive, gboolean reverse)
{
  return mop_lower_cast (b, mop_cum_sum (b, mop_widen_integers (b, x), axis, exclusive, reverse),
                         x->dtype);
}

MopValue *
mop_translate_wrapping_sign (MopBuilder *b, MopCall *call)
{
  MopValue *x = mop_arg (call, 0);
  MopValue *wide = mop_widen_integers (b, x);

  wide = mop_build (b, (MopOp)call->row->variant, &wide, 1, NULL);
  return wide->dtype == x->dtype ? wide : mop_lower_wrap (b, wide, x->dtype);
}

MopValue *
mop_lower_truncating_divide (MopBuilder *b, MopValue *x, MopValue *y)
{
  MopValue *quotient = mop_lower_wrapping (b, MOP_OP_Divide, x, y);

  if (!mop_dtype_is_float (x->dtype))
    return quotient;
  return mop_multiply (b, mop_sign (b, quotient), mop_floor (b, mop_abs (b, quotient)));
}

MopValue *
mop_lower_round (MopBuilder *b, MopValue *x, gint64 decimals, MopRoundMode mode)
{
  gdouble scale = pow (10, (gdouble)decimals);

  if (!mop_dtype_is_float (x->dtype))
    return x;
  return mop_affine (b, mop_round (b, mop_affine (b, x, scale, 0), mode), 1 / scale, 0);
}
