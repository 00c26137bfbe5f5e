/* Tokens go back to a convolution through a Transpose and then a Reshape. But they are an image
 * already, channels-last, and the runtime has its best kernel for the Transpose of that; at static
 * sizes it needs none. */
#include "core/rewrite/movement.h"

static MopValue *
reshape_first (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *t = mop_bound (m, "t"), *image = mop_root (m)->outputs;
  MopOrder order;

  if (!mop_get_order (t->node, &order)
      || !mop_ints_equal (MOP_ORDER_INTS (order), MOP_INTS (0, 2, 1)))
    return NULL;
  if (mop_rank (image) != 4 || !mop_dim_is_fixed (mop_dim_of (t, 1))
      || !mop_shape_same (mop_shape_slice (image->shape, 0, 2), mop_shape_slice (t->shape, 0, 2)))
    return mop_decline (m, "it does more than to cut the last axis in two");

  /* A 0 for the height copies the number of tokens in its new place too. */
  MopValue *others = mop_take (b, mop_bound (m, "target"), MOP_VECTOR (b, 0, 2, 3), 0);
  MopValue *channels = mop_cast (b, MOP_VECTOR (b, mop_size_of (t, 1)), others->dtype);

  x = mop_rebuild (b, mop_root (m), (MopValue *[]){ x, MOP_CONCAT (b, 0, others, channels) });
  return mop_permute (b, x, MOP_INTS (0, 3, 1, 2));
}

MOP_DEFINE_PASS (restore_images_first, "restore-images-first",
                 "Reshape tokens into an image before they are transposed, not after",
                 .run_before = MOP_PASSES ("lower"),
                 MOP_RULES ({ "Reshape(t:Transpose(x, _), target)", reshape_first }));
