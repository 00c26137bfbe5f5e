/* PyTorch's exporter transposes a stack of matrices by flattening the leading axes, swapping the
 * last two and restoring the leading ones. One Transpose does that. */

#include "elements/middle/common/stacks.h"

static MopValue *
transpose_in_place (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *flat = mop_bound (m, "flat");
  MopOrder order;

  if (!mop_get_order (mop_bound (m, "swapped")->node, &order)
      || !mop_ints_equal (MOP_ORDER_INTS (order), MOP_INTS (0, 2, 1)))
    return mop_decline (m, "it does not transpose a stack of matrices");
  if (mop_rank (x) < 2 || !mop_dim_equal (mop_dim_of (x, -1), mop_dim_of (flat, -1))
      || !mop_dim_equal (mop_dim_of (x, -2), mop_dim_of (flat, -2)))
    return mop_decline (m, "the first Reshape changes the matrices");
  return mop_restore_axes (b, m, mop_swap_last_axes (b, x));
}

MOP_DEFINE_PASS (unflatten_transpose, "unflatten-transpose",
                 "Transpose a stack of matrices without flattening it",
                 .run_before = MOP_PASSES ("recognize-attention"),
                 MOP_RULES ({ "Reshape(swapped:Transpose(flat:Reshape(x, _), _), _)",
                              transpose_in_place }));
