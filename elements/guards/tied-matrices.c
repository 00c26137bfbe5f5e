/* OpenVINO caches prepared weights under their address and shape, and equal constants share an
 * address. A square matrix that one MatMul takes transposed and another plain then serves both in
 * the same arrangement. So all square matrices are stored the same way round. */
#include "elements/guards/guard.h"

static gboolean
has_square_weights (const MopNode *node, gboolean transposed)
{
  const MopValue *w = mop_input (node, 1);

  return node->op == MOP_OP_MatMul && MOP_ATTRS (node, MatMul)->transpose_b == transposed
         && mop_value_is (w, MOP_OP_Const) && mop_rank (w) == 2
         && mop_size_of (w, 0) == mop_size_of (w, 1);
}

static gboolean
has_transposed_square (MopGraph *graph)
{
  if (mop_graph_count (graph, MOP_OP_MatMul) > 1)
    MOP_FOREACH_NODE (node, graph)
      if (has_square_weights (node, TRUE))
        return TRUE;
  return FALSE;
}

static MopValue *
store_transposed (MopBuilder *b, const MopMatch *m)
{
  if (!has_square_weights (mop_root (m), FALSE))
    return NULL;
  return mop_matmul (b, mop_bound (m, "x"), mop_permute (b, mop_bound (m, "w"), MOP_INTS (1, 0)),
                     MOP_ATTRS (mop_root (m), MatMul)->transpose_a, TRUE);
}

MOP_DEFINE_GUARD (
    tied_matrices, "guard-tied-matrices",
    "Keep OpenVINO from confusing a square matrix with its transpose",
    MOP_FAULT (
        "A square matrix that is used both plain and transposed gets one memory layout for both.",
        .since = MOP_RELEASE (2025, 0)),
    .condition = has_transposed_square, MOP_RULES ({ "MatMul(x, w:const)", store_transposed }));
