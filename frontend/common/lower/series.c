#include "frontend/common/lower/series.h"

/* @plain, but near 0 the series x + @second * x^2 + @third * x^3. */
static MopValue *
with_series (MopBuilder *b, MopValue *x, MopValue *plain, gdouble second, gdouble third)
{
  MopValue *tail = mop_multiply (b, x, mop_affine (b, x, third, second));
  MopValue *series = mop_multiply (b, x, mop_affine (b, tail, 1, 1));

  return mop_select (b, mop_less (b, mop_abs (b, x), mop_scalar_like (b, x, 0.01)), series, plain);
}

MopValue *
mop_lower_expm1 (MopBuilder *b, MopValue *x)
{
  return with_series (b, x, mop_affine (b, mop_exp (b, x), 1, -1), 1.0 / 2, 1.0 / 6);
}

MopValue *
mop_lower_log1p (MopBuilder *b, MopValue *x)
{
  return with_series (b, x, mop_log (b, mop_affine (b, x, 1, 1)), -1.0 / 2, 1.0 / 3);
}

MopValue *
mop_lower_log_add_exp (MopBuilder *b, MopValue *x, MopValue *y)
{
  MopValue *high = mop_maximum (b, x, y), *gap = mop_subtract (b, mop_minimum (b, x, y), high);

  /* The IR's Maximum leaves open what becomes of a NaN. */
  MopValue *extreme = mop_select (b, mop_logical_or (b, mop_is_nan (b, x), mop_is_nan (b, y)),
                                  mop_add (b, x, y), high);

  return mop_select (b, mop_is_finite (b, extreme), mop_add (b, high, mop_soft_plus (b, gap)),
                     extreme);
}

/* The largest element is taken out first, so that no exponential overflows. */
MopValue *
mop_lower_log_sum_exp (MopBuilder *b, MopValue *x, MopValue *axes, gboolean keep_axes)
{
  MopValue *peak = mop_reduce_max (b, x, axes, TRUE), *is_finite = mop_is_finite (b, peak), *terms;

  peak = mop_select (b, is_finite, peak, mop_scalar_like (b, x, 0));
  terms = mop_exp (b, mop_subtract (b, x, peak));
  x = mop_add (b, mop_log (b, mop_reduce_sum (b, terms, axes, TRUE)), peak);
  return keep_axes ? x : mop_squeeze (b, x, axes);
}
