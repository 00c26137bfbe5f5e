/* Exporters compute a Reshape's target from the sizes of its own operand. The symbols show that,
 * and a constant target says the same: view (x, [x.size (0), x.size (1), 12, 64]) is [0, 0, 12,
 * 64]. */
#include "core/rewrite/movement.h"

static MopValue *
constant_reshape_target (MopBuilder *b, const MopMatch *m)
{
  if (mop_value_is (mop_bound (m, "target"), MOP_OP_Const))
    return NULL;

  MopValue *reshaped =
      mop_reshape_symbolically (b, mop_bound (m, "x"), mop_root (m)->outputs[0].shape);

  return reshaped ? reshaped : mop_decline (m, "two sizes follow from other tensors");
}

/* When broadcasting goes both ways, a 1 keeps the operand's size. */
static MopValue *
constant_broadcast_target (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");
  MopShape shape = mop_root (m)->outputs[0].shape;
  gint64 target[MOP_MAX_RANK];

  if (mop_value_is (mop_bound (m, "target"), MOP_OP_Const) || shape.rank == MOP_UNKNOWN_RANK)
    return NULL;
  for (gint i = 0; i < shape.rank; i++)
    if (mop_dim_is_fixed (shape.dims[i]))
      target[i] = shape.dims[i].min;
    else if (mop_dim_same (shape.dims[i], mop_dim_of (x, i - shape.rank)))
      target[i] = 1;
    else
      return mop_decline (m, "a size follows from another tensor");
  return mop_broadcast (b, x, mop_vector (b, (MopInts){ target, shape.rank }),
                        MOP_BROADCAST_BIDIRECTIONAL);
}

MOP_DEFINE_PASS (simplify_targets, "simplify-targets",
                 "Give Reshape and Broadcast constant target shapes that hold for any input size",
                 MOP_RULES ({ "Reshape(x, target)", constant_reshape_target },
                            { "Broadcast(x, target)", constant_broadcast_target }));
