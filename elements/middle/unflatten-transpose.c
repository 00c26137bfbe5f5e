/* PyTorch's exporter transposes a stack of matrices by flattening the leading axes, swapping the
 * last two and restoring the leading ones. One Transpose does that. */

#include "elements/middle/common/stacks.h"

static MopShape
matrix_of (const MopValue *stack)
{
  return mop_shape_slice (stack->shape, MAX (mop_rank (stack) - 2, 0), mop_rank (stack));
}

/* Whether the Reshape @flat asks for the matrices that its operand has. If it takes a 0 in that for
 * another size, they are empty all the same. */
static gboolean
keeps_matrices (const MopValue *flat)
{
  MopShape own = matrix_of (mop_input (flat->node, 0));
  MopDim target[MOP_SMALL_COUNT];

  return mop_shape_same (own, matrix_of (flat))
         || (mop_value_get_elements (mop_input (flat->node, 1), target) == 3
             && mop_shape_same (own, MOP_SHAPE (target[1], target[2])));
}

static MopValue *
transpose_in_place (MopBuilder *b, const MopMatch *m)
{
  MopValue *x = mop_bound (m, "x"), *flat = mop_bound (m, "flat");
  MopValue *swapped = mop_bound (m, "swapped"), *y = mop_root (m)->outputs;
  MopShapeBuffer shape;
  MopOrder order;

  if (!mop_get_order (swapped->node, &order)
      || !mop_ints_equal (MOP_ORDER_INTS (order), MOP_INTS (0, 2, 1)))
    return mop_decline (m, "it does not transpose a stack of matrices");
  if (keeps_matrices (flat))
    return mop_restore_axes (b, m, mop_swap_last_axes (b, x));
  if (!mop_shape_equal (matrix_of (x), matrix_of (flat))
      || !mop_shape_same (matrix_of (y), matrix_of (swapped)))
    return mop_decline (m, "a Reshape changes the matrices");

  /* The sizes may agree only for the present inputs, so a Reshape may have to stay. */
  mop_shape_buffer_init (&shape, mop_shape_slice (y->shape, 0, mop_rank (y) - 2));
  mop_shape_buffer_extend (&shape, matrix_of (flat));
  x = mop_view_as (b, m, x, mop_shape_of_buffer (&shape));
  return x ? mop_swap_last_axes (b, x) : NULL;
}

MOP_DEFINE_PASS (unflatten_transpose, "unflatten-transpose",
                 "Transpose a stack of matrices without flattening it",
                 .run_before = MOP_PASSES ("recognize-attention"),
                 MOP_RULES ({ "Reshape(swapped:Transpose(flat:Reshape(x, _), _), _)",
                              transpose_in_place }));
