/* FullyConnected holds its own bias, and needs no flattened input. */

#include "elements/middle/common/layers.h"
#include "elements/middle/common/stacks.h"

/* Past this, some runtimes use a general product, which keeps no weights packed or compressed. */
#define MAX_FAST_RANK 3

/* Gemm takes only matrices, so exporters flatten the leading axes and restore them afterwards. */
static MopValue *
keep_leading_axes (MopBuilder *b, const MopMatch *m)
{
  const MopNode *layer = mop_bound (m, "layer")->node;
  const MopValue *weights = mop_input (layer, 1), *restored = mop_root (m)->outputs;
  MopValue *x = mop_bound (m, "x");
  MopShapeBuffer shape;

  if (mop_rank (x) <= MAX_FAST_RANK && mop_dim_equal (mop_dim_of (x, -1), mop_dim_of (weights, 1)))
    return mop_restore_axes (b, m, mop_rebuild_with_input (b, layer, 0, x));
  if (mop_rank (restored) < 1 || !mop_dim_same (mop_dim_of (restored, -1), mop_dim_of (weights, 0)))
    return mop_decline (m, "each Reshape changes the last axis, or has too many axes");

  mop_shape_buffer_init (&shape, restored->shape);
  shape.dims[shape.rank - 1] = mop_dim_of (weights, 1);
  x = mop_reshape_symbolically (b, x, mop_shape_of_buffer (&shape));
  return x ? mop_rebuild_with_input (b, layer, 0, x)
           : mop_decline (m, "the restored sizes follow from other tensors");
}

MOP_DEFINE_PASS (normalize_fully_connected, "normalize-fully-connected",
                 "Absorb the bias of a FullyConnected, and the Reshapes around it",
                 MOP_RULES (MOP_ABSORB_BIAS,
                            { "Reshape(layer:FullyConnected(Reshape*(x, _), ...), _)",
                              keep_leading_axes }));
