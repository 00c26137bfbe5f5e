/* The CPU plugin spends a pass over the queries or the scores on an attention's scale, unless that
 * is 1. So the scale goes into the layer that computes the queries. */
#include <math.h>

#include "elements/middle/common/layers.h"
#include "elements/middle/common/spellings.h"

/* Exporters cut the heads with a Reshape and a Transpose, and may flatten and restore them. */
#define MOST_MOVES 4

/* @query times @scale, by way of the weights; NULL if it comes from none that may change. */
static MopValue *
scale_at_source (MopBuilder *b, MopValue *query, gdouble scale, guint n_moves)
{
  const MopNode *node = query->node;
  MopValue *inner, *factor, *bias = mop_input (node, 2);

  if (query->n_uses > 1)
    return NULL;
  if (n_moves > 0 && (node->op == MOP_OP_Transpose || mop_node_has (node, MOP_RESHAPES)))
    return (inner = scale_at_source (b, mop_input (node, 0), scale, n_moves - 1))
               ? mop_rebuild_with_input (b, node, 0, inner)
               : NULL;
  if (node->op != MOP_OP_FullyConnected || mop_layer_why_keep_weights (node)
      || (bias && !mop_value_is (bias, MOP_OP_Const)))
    return NULL;
  factor = mop_scalar_like (b, query, scale);
  return mop_rebuild (b, node,
                      (MopValue *[]){ mop_input (node, 0),
                                      mop_multiply (b, mop_input (node, 1), factor),
                                      bias ? mop_multiply (b, bias, factor) : NULL });
}

static MopValue *
fold_scale (MopBuilder *b, const MopMatch *m)
{
  const MopNode *node = mop_root (m);
  MopValue *query = mop_input (node, 0), *mask = mop_input (node, 3);
  MopDim depth = mop_dim_of (query, -1);
  gdouble scale = mop_dim_is_fixed (depth) ? 1 / sqrt ((gdouble)depth.min) : 1;

  if (mop_input (node, 4) && !mop_get_number (mop_input (node, 4), &scale))
    return NULL;
  /* Within this range no weight is lost, even if it is stored as f16 later. */
  if (scale >= 1 || !(scale >= 0x1p-5) || query->dtype != MOP_F32)
    return mop_decline (m, "the scale is not that of a usual head, or the weights are narrow");
  if (mask == NULL)
    return mop_decline (m, "a scale can only be given after a mask");
  if ((query = scale_at_source (b, query, scale, MOST_MOVES)) == NULL)
    return mop_decline (m, "the queries are not all that a layer with weights of its own makes");
  return mop_scaled_dot_product_attention (b, query, mop_input (node, 1), mop_input (node, 2), mask,
                                           mop_scalar_like (b, query, 1),
                                           MOP_ATTRS (node, ScaledDotProductAttention)->causal);
}

MOP_DEFINE_PASS (fold_attention_scale, "fold-attention-scale",
                 "Move the scale of an attention into the weights of its queries",
                 .run_after = MOP_PASSES ("recognize-attention"),
                 .run_before = MOP_PASSES ("merge-projections"),
                 MOP_RULES ({ "ScaledDotProductAttention", fold_scale }));
