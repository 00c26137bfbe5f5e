/* NormalizeL2 is x / sqrt (the sum of x^2), with an epsilon added to that sum or as its floor. */

#include "elements/middle/common/spellings.h"

#include <float.h>

/* The axes along which @value sums the squares of @x, or 0. */
static guint
sums_squares (const MopValue *value, const MopValue *x)
{
  guint axes = mop_get_kept_axes (value, MOP_OP_ReduceSum);

  return axes != 0 && mop_under_square (mop_input (value->node, 0)) == x ? axes : 0;
}

/* The axes along which @value is the length of @x, or 0. */
static guint
measures_length (const MopValue *value, const MopValue *x)
{
  guint axes = mop_get_kept_axes (value, MOP_OP_ReduceL2);

  return axes != 0 && mop_input (value->node, 0) == x ? axes
                                                      : sums_squares (mop_under_root (value), x);
}

/* The y of max (y, floor). */
static MopValue *
above_floor (const MopValue *value, gdouble *floor)
{
  if (value == NULL || !mop_value_is (value, MOP_OP_Clamp)
      || MOP_ATTRS (value->node, Clamp)->max < FLT_MAX)
    return mop_beside_number (value, MOP_OP_Maximum, floor);
  *floor = MOP_ATTRS (value->node, Clamp)->min;
  return mop_input (value->node, 0);
}

static MopValue *
normalize (MopBuilder *b, const MopMatch *m, guint axes, gdouble eps, MopL2EpsMode mode)
{
  MopValue *x = mop_bound (m, "x");

  if (axes == 0)
    return mop_decline (m, "the divisor is not the length of x, with an epsilon");
  if (!(eps >= FLT_MIN && eps <= FLT_MAX))
    return mop_decline (m, "the epsilon is not a positive single-precision number");
  return mop_recognized (m, mop_normalize_l2 (b, x, mop_axes_of_set (b, axes), eps, mode));
}

static MopValue *
by_root_of (MopBuilder *b, const MopMatch *m, const MopValue *radicand)
{
  gdouble eps = 0;
  MopValue *x = mop_bound (m, "x"), *sum = mop_beside_number (radicand, MOP_OP_Add, &eps);

  if (sum != NULL)
    return normalize (b, m, sums_squares (sum, x), eps, MOP_EPS_ADD);
  sum = above_floor (radicand, &eps);
  return normalize (b, m, sums_squares (sum, x), eps, MOP_EPS_MAX);
}

static MopValue *
divided (MopBuilder *b, const MopMatch *m)
{
  gdouble floor;
  MopValue *divisor = mop_bound (m, "length"), *length = above_floor (divisor, &floor);

  if (length == NULL)
    return by_root_of (b, m, mop_under_root (divisor));
  return normalize (b, m, measures_length (length, mop_bound (m, "x")), floor * ABS (floor),
                    MOP_EPS_MAX);
}

/* PyTorch expands the length to the shape of x first. */
static MopValue *
divided_by_expanded (MopBuilder *b, const MopMatch *m)
{
  if (!mop_shape_same (mop_root (m)->outputs->shape, mop_bound (m, "x")->shape))
    return mop_decline (m, "the length is expanded to another shape than that of x");
  return divided (b, m);
}

static MopValue *
multiplied (MopBuilder *b, const MopMatch *m)
{
  return by_root_of (b, m, mop_under_inverse_root (mop_bound (m, "factor")));
}

MOP_DEFINE_PASS (recognize_l2_norm, "recognize-l2-norm", "Find NormalizeL2",
                 MOP_RULES ({ "Divide(x, length:Sqrt|Power|Maximum|Clamp)", divided },
                            { "Divide(x, Broadcast(length, _))", divided_by_expanded },
                            { "Multiply(x, factor:Power|Divide)", multiplied }));
