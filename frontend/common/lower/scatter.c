#include "frontend/common/lower/scatter.h"

#include "frontend/common/lower/casting.h"

#include <math.h>

MopValue *
mop_scatter_in_steps (MopBuilder *b, MopValue *x, MopValue *indices, MopValue *updates,
                      MopValue *axis, MopScatterElementsUpdateAttrs attrs)
{
  static const gdouble neutral[] = { [MOP_SCATTER_PROD] = 1, INFINITY, -INFINITY, 0, 0 };
  MopValue *shape = mop_shape (b, updates), *sums, *counts;

  if (!attrs.use_init_val)
    x = mop_scatter_elements_update (b, x, indices,
                                     mop_full (b, shape, x->dtype, neutral[attrs.reduction]), axis,
                                     MOP_SCATTER_NONE, TRUE);
  if (attrs.reduction != MOP_SCATTER_MEAN)
    return mop_scatter_elements_update (b, x, indices, updates, axis, attrs.reduction, TRUE);

  sums = mop_widen_integers (b, x);
  sums = mop_scatter_elements_update (b, sums, indices, mop_widen_integers (b, updates), axis,
                                      MOP_SCATTER_SUM, TRUE);
  counts = mop_full (b, mop_shape (b, x), sums->dtype, attrs.use_init_val);
  counts = mop_scatter_elements_update (b, counts, indices, mop_full (b, shape, sums->dtype, 1),
                                        axis, MOP_SCATTER_SUM, TRUE);
  counts = mop_maximum (b, counts, mop_scalar_like (b, sums, 1));
  if (mop_dtype_is_float (x->dtype))
    return mop_divide (b, sums, counts);
  return mop_cast (b, mop_lower_floor_divide (b, sums, counts), x->dtype);
}

MopValue *
mop_lower_scatter (MopBuilder *b, MopValue *x, MopValue *indices, MopValue *updates, MopValue *axis,
                   MopScatterElementsUpdateAttrs attrs)
{
  if (attrs.reduction == MOP_SCATTER_MEAN && !mop_dtype_is_float (x->dtype))
    return mop_scatter_in_steps (b, x, indices, updates, axis, attrs);
  return mop_scatter_elements_update (b, x, indices, updates, axis, attrs.reduction,
                                      attrs.use_init_val);
}
