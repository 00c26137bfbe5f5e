/* Swapping two axes moves no data if the axes longer than 1 stay in their order.
 *
 * The pass is off by default since a size of 1 may be so only for the present input shapes. The
 * Reshape states such sizes, so a model that is later given others fails, and is not silently
 * wrong.
 */

#include "core/rewrite/pass.h"

static MopValue *
to_reshape (MopBuilder *b, const MopMatch *m)
{
  const MopSwapAxesAttrs *attrs = mop_root (m)->attrs;
  MopValue *x = mop_bound (m, "x"), *sizes[MOP_MAX_RANK];
  gint64 low = MIN (attrs->first, attrs->second), high = MAX (attrs->first, attrs->second);
  guint n_long = 0;

  if (mop_rank (x) == MOP_UNKNOWN_RANK)
    return mop_decline (m, "the rank is unknown");
  if (low == high)
    return x;
  for (gint64 axis = low; axis <= high; axis++)
    n_long += mop_size_of (x, axis) != 1;
  if (n_long > 1 && (mop_size_of (x, low) != 1 || mop_size_of (x, high) != 1))
    return mop_decline (m, "data may move");

  for (gint64 axis = 0; axis < mop_rank (x); axis++)
    {
      gint64 from = axis == low ? high : axis == high ? low : axis, size = mop_size_of (x, from);

      sizes[axis] = size >= 0 ? MOP_VECTOR (b, size) : mop_sizes (b, x, MOP_INTS (from));
    }
  return mop_reshape (b, x, mop_concat (b, sizes, mop_rank (x), 0), FALSE);
}

MOP_DEFINE_PASS (swap_axes_to_reshape, "swap-axes-to-reshape",
                 "Turn a SwapAxes that moves no data into a Reshape", .disabled = TRUE,
                 MOP_RULES ({ "SwapAxes(x)", to_reshape }));
