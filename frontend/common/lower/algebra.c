#include "frontend/common/lower/algebra.h"

#include <math.h>

#define MAX_DETERMINANT_ORDER 64

/* One step of Gaussian elimination on [..., n, n], with the largest element of the first column
 * as pivot. Multiplies @determinant by that pivot, signed, and returns [..., n - 1, n - 1]. */
static MopValue *
eliminate (MopBuilder *b, MopValue *x, gint64 n, MopValue **determinant)
{
  MopValue *column = mop_abs (b, mop_narrow (b, x, -1, 0, 1));
  MopValue *best =
      mop_top_k (b, column, mop_index (b, 1), -2, MOP_TOP_MAX, MOP_SORT_VALUE, MOP_I32, FALSE);
  MopValue *rows = mop_add_axes (b, mop_cast (b, mop_axis_range (b, 0, n), MOP_I32), MOP_INTS (1));
  MopValue *is_pivot = mop_equal (b, rows, mop_sibling (b, best, 1));
  MopValue *zero = mop_scalar_like (b, x, 0), *one = mop_scalar_like (b, x, 1);
  MopValue *only_pivot = mop_select (b, is_pivot, x, zero);
  MopValue *row = mop_reduce_sum (b, only_pivot, MOP_VECTOR (b, -2), TRUE);
  MopValue *pivot = mop_narrow (b, row, -1, 0, 1), *stays = mop_narrow (b, is_pivot, -2, 0, 1);
  MopValue *swapped = mop_select (b, is_pivot, mop_narrow (b, x, -2, 0, 1), x);
  MopValue *below = mop_narrow (b, swapped, -2, 1, n);
  MopValue *divisor = mop_select (b, mop_equal (b, pivot, zero), one, pivot);
  MopValue *factors = mop_divide (b, mop_narrow (b, below, -1, 0, 1), divisor);

  *determinant =
      mop_multiply (b, *determinant, mop_select (b, stays, pivot, mop_negative (b, pivot)));
  return mop_narrow (b, mop_subtract (b, below, mop_multiply (b, factors, row)), -1, 1, n);
}

MopValue *
mop_lower_determinant (MopBuilder *b, MopValue *x)
{
  MopValue *determinant = mop_scalar_like (b, x, 1);
  gint64 n = mop_need_size (b, x, -1);

  if (n != mop_need_size (b, x, -2))
    return mop_fail (b, "%s holds no square matrices", mop_type_text (b, x));
  if (n > MAX_DETERMINANT_ORDER)
    return mop_refuse (b, "a determinant has at most %d rows", MAX_DETERMINANT_ORDER);
  for (; n > 1; n--)
    x = eliminate (b, x, n, &determinant);
  return mop_drop_axes (b, mop_multiply (b, determinant, x), MOP_INTS (-2, -1));
}

MopValue *
mop_lower_einsum (MopBuilder *b, MopValue *const *terms, guint n_terms, const char *written)
{
  char *equation = mop_builder_alloc (b, strlen (written) + 1);

  for (char *end = equation; *written; written++)
    if (*written != ' ')
      *end++ = *written;
  return mop_einsum (b, terms, n_terms, equation);
}

MopValue *
mop_lower_norm (MopBuilder *b, MopValue *x, MopValue *axes, gdouble p, gboolean keep_axes)
{
  if (p == 0)
    x = mop_cast (b, mop_not_equal (b, x, mop_scalar_like (b, x, 0)), x->dtype);
  if (mop_rank (x) == 0)
    return mop_abs (b, x);
  if (p == 0)
    return mop_reduce_sum (b, x, axes, keep_axes);
  if (p == 1 || p == 2)
    return (p == 1 ? mop_reduce_l1 : mop_reduce_l2) (b, x, axes, keep_axes);
  if (isinf (p))
    return (p > 0 ? mop_reduce_max : mop_reduce_min) (b, mop_abs (b, x), axes, keep_axes);

  x = mop_reduce_sum (b, mop_power (b, mop_abs (b, x), mop_scalar_like (b, x, p)), axes, keep_axes);
  return mop_power (b, x, mop_scalar_like (b, x, 1 / p));
}
