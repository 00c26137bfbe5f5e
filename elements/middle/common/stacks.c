#include "elements/middle/common/stacks.h"

MopValue *
mop_swap_last_axes (MopBuilder *b, MopValue *x)
{
  MopOrder order = { .n = mop_rank (x) };

  for (guint i = 0; i < order.n; i++)
    order.at[i] = i + 2 < order.n ? i : 2 * order.n - 3 - i;
  return mop_permute_merging (b, x, &order);
}

void
mop_join_axes (MopShape shape, gint axis, MopShapeBuffer *joined)
{
  mop_shape_buffer_init (joined, mop_shape_slice (shape, 0, axis));
  mop_shape_buffer_append (joined, mop_shape_count (mop_shape_slice (shape, axis, axis + 2)));
  mop_shape_buffer_extend (joined, mop_shape_slice (shape, axis + 2, shape.rank));
}

MopValue *
mop_view_as (MopBuilder *b, const MopMatch *m, MopValue *x, MopShape shape)
{
  if (!mop_reshape_is_idle (x->shape, shape))
    x = mop_reshape_symbolically (b, x, shape);
  return x ? x : mop_decline (m, "two sizes follow from other tensors");
}

MopValue *
mop_restore_axes (MopBuilder *b, const MopMatch *m, MopValue *x)
{
  const MopNode *reshape = mop_root (m);
  MopDim sizes[MOP_SMALL_COUNT];
  MopShape asked = { sizes, mop_value_get_elements (mop_input (reshape, 1), sizes) };

  if (mop_shape_same (x->shape, asked))
    return x;

  MopValue *restored = mop_reshape_symbolically (b, x, reshape->outputs->shape);

  if (restored != NULL)
    return restored;
  if (mop_reshape_may_copy (reshape))
    return mop_decline (m, "the last Reshape may copy a flattened size");
  return mop_rebuild_with_input (b, reshape, 0, x);
}
