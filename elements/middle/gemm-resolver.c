/* A product with a constant matrix is a layer with weights, and later passes treat it as one. */

#include "elements/middle/common/affine.h"

static MopValue *
to_fully_connected (MopBuilder *b, const MopMatch *m)
{
  const MopMatMulAttrs *attrs = mop_root (m)->attrs;
  MopValue *x = mop_bound (m, "x"), *w = mop_bound (m, "w");

  if (mop_value_is_constant (x) || mop_rank (w) != 2)
    return mop_decline (m, "it is not a computed tensor by a matrix");
  if (attrs->transpose_a && mop_rank (x) != 1)
    return mop_decline (m, "the computed operand is transposed");
  if (!attrs->transpose_b && (w = mop_permute_stored (b, w, MOP_INTS (1, 0))) == NULL)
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
