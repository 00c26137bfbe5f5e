/* A product with a constant matrix is a layer with weights, and later passes treat it as one. */

#include "elements/middle/common/affine.h"

/* The steps of the longest dequantization: Convert, Subtract, Multiply, Convert. */
#define MAX_DECOMPRESSION 4

/* @w, a matrix or an operand of one's decompression, with its axes swapped. The swap is made in the
 * stored numbers, so that they stay narrow and feed the product as the runtime expects. */
static MopValue *
swap_stored (MopBuilder *b, MopValue *w, guint steps)
{
  MopValue *operands[2];
  MopInts order;

  if (mop_dim_is (mop_shape_count (w->shape), 1))
    return w;
  if (mop_value_is (w, MOP_OP_Const))
    return mop_permute (b, mop_raise_rank (b, w, 2), MOP_INTS (1, 0));
  if (mop_value_is (w, MOP_OP_Transpose) && mop_value_get_ints (mop_input (w->node, 1), &order)
      && mop_ints_equal (order, MOP_INTS (1, 0)))
    return mop_input (w->node, 0);
  if (steps == 0 || !mop_node_has (w->node, MOP_ELEMENTWISE)
      || w->node->n_inputs > G_N_ELEMENTS (operands))
    return NULL;

  for (guint i = 0; i < w->node->n_inputs; i++)
    if ((operands[i] = swap_stored (b, mop_input (w->node, i), steps - 1)) == NULL)
      return NULL;
  return mop_rebuild (b, w->node, operands);
}

static MopValue *
to_fully_connected (MopBuilder *b, const MopMatch *m)
{
  const MopMatMulAttrs *attrs = mop_root (m)->attrs;
  MopValue *x = mop_bound (m, "x"), *w = mop_bound (m, "w");

  if (mop_value_is_constant (x) || mop_rank (w) != 2)
    return mop_decline (m, "it is not a computed tensor by a matrix");
  if (attrs->transpose_a && mop_rank (x) != 1)
    return mop_decline (m, "the computed operand is transposed");
  if (!attrs->transpose_b && (w = swap_stored (b, w, MAX_DECOMPRESSION)) == NULL)
    return mop_decline (m, "the weights cannot be transposed without expanding them");
  return mop_fully_connected (b, x, w, NULL, mop_size_of (w, 0));
}

static MopValue *
to_matmul (MopBuilder *b, const MopMatch *m)
{
  return mop_node_info (mop_root (m))->lower (b, mop_root (m));
}

MOP_DEFINE_PASS (gemm_resolver, "gemm-resolver",
                 "Turn a product with a constant matrix into FullyConnected",
                 .run_after = MOP_PASSES ("start"),
                 .run_before = MOP_PASSES ("normalize-fully-connected"),
                 MOP_RULES ({ "Gemm", to_matmul }, { "MatMul(x, w:known)", to_fully_connected }));
