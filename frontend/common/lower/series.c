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
