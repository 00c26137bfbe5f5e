/* A 1-D operand is broadcast along the last axis, which is the feature axis only while the layout
 * is channels-last. Once it has the full rank it follows the layout like any other operand, so that
 * [1,375,500,24] * [24] ends as [1,24,375,500] * [1,24,1,1]. Constants need no such help. */
#include "core/rewrite/pass.h"

static MopValue *
spell_out_axes (MopBuilder *b, const MopMatch *m)
{
  const MopNode *node = mop_root (m);
  gint rank = mop_rank (&node->outputs[0]);

  for (guint i = 0; i < node->n_inputs && (rank == 4 || rank == 5); i++)
    {
      MopValue *operand = mop_input (node, i);

      if (mop_rank (operand) == 1 && operand->knowledge != MOP_STORABLE
          && !mop_dim_same (mop_dim_of (operand, 0), mop_dim (1)))
        return mop_rebuild_with_input (b, node, i,
                                       mop_unsqueeze (b, operand, mop_axis_range (b, 0, rank - 1)));
    }
  return NULL;
}

static gboolean
layout_may_change (MopGraph *graph)
{
  return mop_graph_count (graph, MOP_OP_Transpose) > 0;
}

MOP_DEFINE_PASS (
    eltwise_1d_input_reshape, "eltwise-1d-input-reshape",
    "Reshape a computed 1-D operand of a 4-D or 5-D elementwise op onto the channel axis",
    .run_before = MOP_PASSES ("sink-transposes"), .condition = layout_may_change,
    MOP_RULES ({ "@elementwise(_, _, ...)", spell_out_axes }));
