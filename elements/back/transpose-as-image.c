/* The CPU plugin hands one order to oneDNN, that from channels-last to channels-first, and this is
 * 3 to 10 times as fast as its own kernel. A stack of matrices is transposed in that way as images
 * of one row. At static sizes the plain Transpose is better: next to a convolution it cancels the
 * change of layout, and costs nothing. */
#include "core/rewrite/movement.h"

/* A shorter side fills no vector register. */
#define SHORTEST_SIDE 16

static MopValue *
transpose_as_image (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x");
  MopOrder order;

  if (!mop_get_order (mop_root (m), &order)
      || !mop_ints_equal (MOP_ORDER_INTS (order), MOP_INTS (0, 2, 1)))
    return NULL;
  if (mop_shape_is_static (x->shape) || !mop_dtype_is_float (x->dtype)
      || MIN (mop_dim_of (x, 1).max, mop_dim_of (x, 2).max) < SHORTEST_SIDE)
    return mop_decline (m, "the matrices are static, thin or not of floats");
  x = mop_permute (b, mop_add_axes (b, x, MOP_INTS (1)), MOP_INTS (0, 3, 1, 2));
  /* The runtime would move a Squeeze before the Transpose, and so undo this. */
  return mop_reshape (b, x, MOP_VECTOR (b, 0, 0, -1), TRUE);
}

MOP_DEFINE_PASS (transpose_as_image, "transpose-as-image",
                 "Transpose a stack of matrices with the runtime's fast kernel for images",
                 .run_after = MOP_PASSES ("absorb-transposes"),
                 MOP_RULES ({ "Transpose(x, _)", transpose_as_image }));
