/* FullyConnected holds its own bias, and takes any number of leading axes. */

#include "elements/middle/common/layers.h"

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

/* Gemm takes only matrices, so exporters flatten the leading axes and restore them afterwards. */
static MopValue *
keep_leading_axes (MopBuilder *b, const MopMatch *m)
{
  const MopNode *layer = mop_bound (m, "layer")->node, *restore = mop_root (m);
  MopValue *x = mop_bound (m, "x");

  if (!mop_dim_equal (mop_dim_of (x, -1), mop_dim_of (mop_input (layer, 1), 1)))
    return mop_decline (m, "the first Reshape changes the last axis");

  MopValue *y = mop_rebuild_with_input (b, layer, 0, x);

  if (mop_shape_same (y->shape, restore->outputs->shape))
    return y;
  if (may_copy_sizes (restore))
    return mop_decline (m, "the second Reshape may copy a flattened size");
  return mop_rebuild_with_input (b, restore, 0, y);
}

MOP_DEFINE_PASS (normalize_fully_connected, "normalize-fully-connected",
                 "Absorb the bias of a FullyConnected, and the Reshapes around it",
                 MOP_RULES (MOP_ABSORB_BIAS,
                            { "Reshape(layer:FullyConnected(Reshape*(x, _), ...), _)",
                              keep_leading_axes }));
