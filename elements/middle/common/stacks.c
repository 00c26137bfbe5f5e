#include "elements/middle/common/stacks.h"

MopValue *
mop_swap_last_axes (MopBuilder *b, MopValue *x)
{
  MopOrder order = { .n = mop_rank (x) };

  for (guint i = 0; i < order.n; i++)
    order.at[i] = i + 2 < order.n ? i : 2 * order.n - 3 - i;
  return mop_permute_merging (b, x, &order);
}

/* Whether a Reshape takes sizes from the axes of its input. */
static gboolean
may_copy_sizes (const MopNode *reshape)
{
  MopDim target[MOP_SMALL_COUNT];
  gint n = mop_value_get_elements (mop_input (reshape, 1), target);
  gboolean may_hold_zero = n < 0;

  for (gint i = 0; i < n; i++)
    may_hold_zero |= target[i].min <= 0 && target[i].max >= 0;
  return MOP_ATTRS (reshape, Reshape)->special_zero && may_hold_zero;
}

MopValue *
mop_restore_axes (MopBuilder *b, const MopMatch *m, MopValue *x)
{
  const MopNode *reshape = mop_root (m);
  MopValue *restored = mop_reshape_symbolically (b, x, reshape->outputs->shape);

  if (restored != NULL)
    return restored;
  if (may_copy_sizes (reshape))
    return mop_decline (m, "the last Reshape may copy a flattened size");
  return mop_rebuild_with_input (b, reshape, 0, x);
}
