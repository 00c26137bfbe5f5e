/* OpenVINO takes most arithmetic on integers through floats, which hold 24 bits. It is exact in
 * sums, differences, products, running sums, Maximum, Minimum and bitwise ops, so these do the
 * work.
 */
#include "elements/guards/magnitudes.h"
#include "frontend/common/lower/layout.h"

#define HALF_BITS 16
/* Any base but 0, 1 and -1 overflows before its exponent needs more bits. */
#define EXPONENT_BITS 5

static MopValue *
number (MopBuilder *b, const MopValue *like, gdouble value)
{
  return mop_scalar_like (b, like, value);
}

/* The barrier marks a quotient that is only an estimate. */
static MopValue *
estimate (MopBuilder *b, MopValue *x, MopValue *y)
{
  return mop_build_marked (b, MOP_OP_Divide, x, y);
}

static MopValue *
leftover (MopBuilder *b, MopValue *x, MopValue *q, MopValue *y)
{
  return mop_subtract (b, x, mop_multiply (b, q, y));
}

/* What one estimate leaves is small, and after a second the remainder is less than @y. If it lacks
 * the sign of @leader, the quotient is one too far. */
static MopValue *
divide (MopBuilder *b, MopValue *x, MopValue *y, MopValue *leader)
{
  MopValue *q = estimate (b, x, y), *sign = mop_sign (b, leader), *is_far;

  q = mop_add (b, q, estimate (b, leftover (b, x, q, y), y));
  is_far = mop_multiply (b, mop_sign (b, leftover (b, x, q, y)), sign);
  is_far = mop_minimum (b, is_far, number (b, x, 0));
  return mop_add (b, q, mop_multiply (b, is_far, mop_multiply (b, sign, mop_sign (b, y))));
}

static MopValue *
get_bit (MopBuilder *b, MopValue *x, guint place)
{
  return mop_bitwise_and (b, mop_bitwise_right_shift (b, x, number (b, x, place)),
                          number (b, x, 1));
}

/* By repeated squaring. A negative exponent gives 0, unless the base is 1 or -1. */
static MopValue *
power (MopBuilder *b, MopValue *x, MopValue *exponent)
{
  MopValue *limit = number (b, x, (1 << EXPONENT_BITS) - 2), *result = number (b, x, 1),
           *square = x;
  MopValue *size = mop_maximum (b, exponent, mop_negative (b, exponent));
  MopValue *small = mop_bitwise_or (b, mop_minimum (b, size, limit), get_bit (b, exponent, 0));
  MopValue *is_unit = mop_equal (b, mop_multiply (b, x, x), result);
  MopValue *counts = mop_logical_or (b, mop_greater_equal (b, exponent, number (b, x, 0)), is_unit);

  for (guint place = 0; place < EXPONENT_BITS; place++, square = mop_multiply (b, square, square))
    {
      MopValue *factor = mop_multiply (b, get_bit (b, small, place), mop_affine (b, square, 1, -1));

      result = mop_multiply (b, result, mop_affine (b, factor, 1, 1));
    }
  return mop_multiply (b, result, mop_cast (b, counts, x->dtype));
}

static MopValue *
raise_to (MopBuilder *b, MopValue *x, MopValue *exponent)
{
  MopValue *result = x;
  gint64 known;

  if (!mop_value_is_constant (exponent) || mop_rank (exponent) > 0
      || !mop_value_get_int (exponent, &known) || known < 1 || known > EXPONENT_BITS)
    return power (b, x, exponent);
  while (--known > 0)
    result = mop_multiply (b, result, x);
  return result;
}

/* The last of the running sums along each axis, after a 0 that stands for the sum of nothing. */
static MopValue *
sum (MopBuilder *b, const MopNode *node, MopValue *x)
{
  MopInts axes;

  mop_value_get_ints (mop_input (node, 1), &axes);
  for (guint i = 0; i < axes.n; i++)
    {
      MopValue *axis = mop_index (b, (axes.at[i] + mop_rank (x)) % mop_rank (x));

      x = mop_cum_sum (b, mop_pad_axis (b, x, axis, mop_index (b, 1), NULL), axis, FALSE, FALSE);
      x = mop_gather (b, x, MOP_VECTOR (b, -1), axis, 0);
    }
  return MOP_ATTRS (node, Reduce)->keep_dims ? x : mop_drop_axes (b, x, axes);
}

static MopValue *
mean (MopBuilder *b, const MopNode *node, MopValue *x)
{
  MopValue *sizes = mop_take (b, mop_shape (b, x), mop_as_vector (b, mop_input (node, 1)), 0);
  MopValue *count = mop_reduce_prod (b, sizes, MOP_VECTOR (b, 0), FALSE), *total = sum (b, node, x);

  return divide (b, total, mop_cast (b, count, x->dtype), total);
}

/* The extreme of the high halves, and then of the low halves that go with it. Those are moved to
 * the side of 0 on which they beat the others, which are made 0. */
static MopValue *
extreme (MopBuilder *b, const MopNode *node, MopValue *x)
{
  gdouble unit = 1 << HALF_BITS, offset = node->op == MOP_OP_ReduceMin ? unit : 0;
  MopValue *low = mop_bitwise_and (b, x, number (b, x, unit - 1));
  /* This quotient is exact, and the runtime's shifts are slow. */
  MopValue *high = estimate (b, mop_subtract (b, x, low), number (b, x, unit));
  MopValue *best = mop_build (b, node->op, (MopValue *[]){ high, mop_input (node, 1) }, 2,
                              &(MopReduceAttrs){ TRUE });

  low = mop_affine (b, low, 1, -offset);
  low = mop_multiply (b, low, mop_cast (b, mop_equal (b, high, best), x->dtype));
  high = mop_affine (b, mop_rebuild_with_input (b, node, 0, high), unit, 0);
  return mop_add (b, high, mop_affine (b, mop_rebuild_with_input (b, node, 0, low), 1, offset));
}

static MopValue *
respell (MopBuilder *b, const MopNode *node)
{
  MopValue *x = mop_input (node, 0), *y = mop_input (node, 1);

  switch (node->op)
    {
    case MOP_OP_Divide:
      return divide (b, x, y, x);
    case MOP_OP_Mod:
    case MOP_OP_FloorMod:
      return leftover (b, x, divide (b, x, y, node->op == MOP_OP_Mod ? x : y), y);
    case MOP_OP_Power:
      return raise_to (b, x, y);
    case MOP_OP_Relu:
      return mop_maximum (b, x, number (b, x, 0));
    case MOP_OP_ReduceSum:
      return sum (b, node, x);
    case MOP_OP_ReduceL1:
      return sum (b, node, mop_maximum (b, x, mop_negative (b, x)));
    case MOP_OP_ReduceMean:
      return mean (b, node, x);
    default:
      return extreme (b, node, x);
    }
}

static gboolean
is_inexact (const MopMagnitudes *magnitudes, const MopNode *node)
{
  const MopValue *x = mop_input (node, 0);

  switch (node->op)
    {
    case MOP_OP_Divide:
      return !mop_is_marked (node) && mop_may_be_wide (magnitudes, x);
    case MOP_OP_Mod:
      return mop_may_be_wide (magnitudes, x);
    case MOP_OP_FloorMod:
      return mop_may_be_wide (magnitudes, x) || mop_may_be_wide (magnitudes, node->outputs);
    case MOP_OP_ReduceL1:
    case MOP_OP_ReduceMean:
    case MOP_OP_ReduceSum:
      return mop_rank (x) > 0 && mop_value_is_constant (mop_input (node, 1))
             && mop_may_be_wide (magnitudes, node->outputs);
    case MOP_OP_Power:
    case MOP_OP_ReduceMax:
    case MOP_OP_ReduceMin:
    case MOP_OP_Relu:
      return mop_may_be_wide (magnitudes, node->outputs);
    default:
      return FALSE;
    }
}

static void
guard (MopBuilder *b, MopPassRun *run)
{
  mop_respell_wide (b, is_inexact, respell);
}

MOP_DEFINE_GUARD (
    wide_integers, "guard-wide-integers",
    "Divide, raise and reduce integers that may pass 2^24 with the ops that are exact",
    MOP_FAULT ("Quotients, remainders, powers, sums and extremes of integers above 2^24 lose their "
               "last digits."),
    .function = guard);
