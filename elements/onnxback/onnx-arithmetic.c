/* Elementwise ops and reductions that ONNX lacks, or lacks for some types. */
#include "elements/onnxback/lowering.h"
#include "serializer/onnx/forms.h"

#include <math.h>

static MopValue *
is_negative (MopBuilder *b, MopValue *x)
{
  return mop_less (b, x, mop_scalar_like (b, x, 0));
}

static MopValue *
squared_difference (MopBuilder *b, const MopMatch *m)
{
  MopValue *difference = mop_subtract (b, MOP_OPERAND (m, 0), MOP_OPERAND (m, 1));

  return mop_multiply (b, difference, difference);
}

static MopValue *
real_floor_mod (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = MOP_OPERAND (m, 0), *y = MOP_OPERAND (m, 1);

  if (!mop_dtype_is_float (x->dtype))
    return mop_decline (m, "ONNX has it for integers");

  MopValue *rest = mop_mod (b, x, y);

  return mop_select (b, is_negative (b, mop_multiply (b, mop_sign (b, rest), y)),
                     mop_add (b, rest, y), rest);
}

static MopValue *
round_away (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = MOP_OPERAND (m, 0);

  if (MOP_ROOT_ATTRS (m, Round)->mode == MOP_ROUND_HALF_TO_EVEN || !mop_dtype_is_float (x->dtype))
    return mop_decline (m, "ONNX rounds so too");

  /* Adding a half first would round the number just below it up. */
  MopValue *size = mop_abs (b, x), *whole = mop_floor (b, size);
  MopValue *up = mop_greater_equal (b, mop_subtract (b, size, whole), mop_scalar_like (b, x, 0.5));

  return mop_multiply (b, mop_sign (b, x), mop_add (b, whole, mop_cast (b, up, x->dtype)));
}

static MopValue *
is_finite (MopBuilder *b, const MopMatch *m)
{
  return mop_less (b, mop_abs (b, MOP_OPERAND (m, 0)),
                   mop_scalar_like (b, MOP_OPERAND (m, 0), INFINITY));
}

static MopValue *
computed_activation (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = MOP_OPERAND (m, 0), *alpha = MOP_OPERAND (m, 1), *beta = MOP_OPERAND (m, 2);

  if (mop_value_is_constant (alpha) && mop_value_is_constant (beta))
    return mop_decline (m, "its numbers can be attributes");
  if (mop_root (m)->op == MOP_OP_HardSigmoid)
    return mop_clamp (b, mop_add (b, mop_multiply (b, x, alpha), beta), 0, 1);
  return mop_multiply (
      b, mop_select (b, is_negative (b, x), mop_multiply (b, mop_elu (b, x, 1), alpha), x), beta);
}

/* Bits */

static MopValue *
bits_of_booleans (MopBuilder *b, const MopMatch *m)
{
  MopOp op = mop_root (m)->op;

  if (MOP_OPERAND (m, 0)->dtype != MOP_BOOLEAN)
    return NULL;
  if (op == MOP_OP_BitwiseNot)
    return mop_logical_not (b, MOP_OPERAND (m, 0));
  return (op == MOP_OP_BitwiseAnd  ? mop_logical_and
          : op == MOP_OP_BitwiseOr ? mop_logical_or
                                   : mop_logical_xor) (b, MOP_OPERAND (m, 0), MOP_OPERAND (m, 1));
}

/* ONNX shifts only unsigned numbers. To the right, -1 - x is shifted in place of a negative x. */
static MopValue *
shift_unsigned (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = MOP_OPERAND (m, 0);
  MopDType dtype = x->dtype, wide = mop_dtype_bits (dtype) > 32 ? MOP_U64 : MOP_U32;

  if (dtype == MOP_U8 || dtype == wide)
    return mop_decline (m, "ONNX shifts this type");

  gboolean flips = mop_dtype_is_signed (dtype) && mop_root (m)->op == MOP_OP_BitwiseRightShift;
  MopValue *negative = flips ? is_negative (b, x) : NULL;

  if (flips)
    x = mop_select (b, negative, mop_affine (b, x, -1, -1), x);
  x = mop_rebuild (b, mop_root (m),
                   (MopValue *[]){ mop_cast (b, x, wide), mop_cast (b, MOP_OPERAND (m, 1), wide) });
  x = mop_cast (b, x, dtype);
  return flips ? mop_select (b, negative, mop_affine (b, x, -1, -1), x) : x;
}

/* Counts, since the extreme of no numbers would be neither 0 nor 1. */
static MopValue *
reduce_booleans (MopBuilder *b, const MopMatch *m)
{
  gboolean all = mop_root (m)->op == MOP_OP_ReduceLogicalAnd;
  MopValue *x = all ? mop_logical_not (b, MOP_OPERAND (m, 0)) : MOP_OPERAND (m, 0);
  MopValue *count = mop_reduce_sum (b, mop_cast (b, x, MOP_F32), MOP_OPERAND (m, 1),
                                    MOP_ROOT_ATTRS (m, Reduce)->keep_dims);

  return (all ? mop_equal : mop_greater) (b, count, mop_scalar_like (b, count, 0));
}

/* Quantizers */

static MopValue *
quantize_in_steps (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = MOP_OPERAND (m, 0), *low = MOP_OPERAND (m, 1), *high = MOP_OPERAND (m, 2);
  MopValue *first = MOP_OPERAND (m, 3), *last = MOP_OPERAND (m, 4);

  if (mop_onnx_is_byte_quantizer (mop_root (m)))
    return mop_decline (m, "it is QuantizeLinear and DequantizeLinear");

  MopValue *n_steps = mop_scalar_like (b, x, (gdouble)MOP_ROOT_ATTRS (m, FakeQuantize)->levels - 1);
  MopValue *place = mop_divide (b, mop_subtract (b, x, low), mop_subtract (b, high, low));
  MopValue *level = mop_round (b, mop_multiply (b, place, n_steps), MOP_ROUND_HALF_TO_EVEN);
  MopValue *step = mop_divide (b, mop_subtract (b, last, first), n_steps);
  MopValue *y = mop_add (b, mop_multiply (b, level, step), first);

  y = mop_select (b, mop_greater (b, x, mop_maximum (b, low, high)), last, y);
  return mop_select (b, mop_less_equal (b, x, mop_minimum (b, low, high)), first, y);
}

static MopValue *
convert_and_back (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = MOP_OPERAND (m, 0), *scale = MOP_OPERAND (m, 1), *shift = MOP_OPERAND (m, 2);
  MopValue *y = mop_multiply (b, x, scale);

  y = mop_saturate (b, shift ? mop_subtract (b, y, shift) : y,
                    MOP_ROOT_ATTRS (m, FakeConvert)->destination_type);
  y = mop_cast (b, y, x->dtype);
  return mop_divide (b, shift ? mop_add (b, y, shift) : y, scale);
}

MOP_DEFINE_PASS (onnx_arithmetic, "onnx-arithmetic",
                 "Decompose the elementwise ops and reductions that ONNX lacks", MOP_LOWERING,
                 MOP_RULES ({ "SquaredDifference", squared_difference },
                            { "FloorMod", real_floor_mod }, { "Round", round_away },
                            { "IsFinite", is_finite }, { "HardSigmoid|Selu", computed_activation },
                            { "BitwiseAnd|BitwiseOr|BitwiseXor|BitwiseNot", bits_of_booleans },
                            { "BitwiseLeftShift|BitwiseRightShift", shift_unsigned },
                            { "ReduceLogicalAnd|ReduceLogicalOr", reduce_booleans },
                            { "FakeQuantize", quantize_in_steps },
                            { "FakeConvert", convert_and_back }));
