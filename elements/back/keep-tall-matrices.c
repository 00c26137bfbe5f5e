/* Transposing a matrix of very many rows in flat memory takes a read for every few numbers, and
 * several times as long as copying it. So such a matrix is written as the source stores it. The
 * runtime runs it as fast, but loads it 4 to 13% more slowly, so other matrices are transposed. */
#include "core/rewrite/pass.h"

#define MAX_ROWS 8192
#define MIN_COUNT (1 << 22)

static MopValue *
keep (MopBuilder *b, const MopMatch *m)
{
  const MopMatMulAttrs *attrs = MOP_ATTRS (mop_root (m), MatMul);
  MopValue *w = mop_bound (m, "w");

  if (!attrs->transpose_b || !mop_value_is (w, MOP_OP_Const) || w->n_uses > 1 || mop_rank (w) != 2
      || mop_size_of (w, 1) <= MAX_ROWS || w->tensor->count < MIN_COUNT)
    return mop_decline (m, "the weights are not one layer's tall matrix");

  g_autoptr (MopTensor) stored = mop_tensor_transpose (w->tensor, MOP_INTS (1, 0));
  if (!mop_tensor_is_scattered (w->tensor) || !stored || mop_tensor_is_scattered (stored))
    return mop_decline (m, "the transpose is no faster to read");
  return mop_matmul (b, mop_bound (m, "x"), mop_const (b, stored), attrs->transpose_a, FALSE);
}

MOP_DEFINE_PASS (keep_tall_matrices, "keep-tall-matrices",
                 "Do not transpose weight matrices with more than 8192 inputs",
                 .run_after = MOP_PASSES ("absorb-transposes"),
                 MOP_RULES ({ "MatMul(x, w:const)", keep }));
