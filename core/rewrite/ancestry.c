#include "core/rewrite/ancestry.h"

/* A layer with its normalization and reshapes. */
#define FEW_OPS 16

static gboolean
follows (const MopValue *value, gboolean from_sizes, guint *budget)
{
  const MopNode *node = value->node;

  if (value->tensor || (from_sizes && node->op == MOP_OP_ShapeOf))
    return TRUE;
  if (node->n_inputs == 0 || *budget == 0)
    return FALSE;
  --*budget;
  for (guint i = 0; i < node->n_inputs; i++)
    if (!follows (mop_input (node, i), from_sizes, budget))
      return FALSE;
  return TRUE;
}

gboolean
mop_follows_from_sizes (const MopValue *value)
{
  return follows (value, TRUE, &(guint){ MOP_MAX_NODES_FOLLOWED });
}

gboolean
mop_follows_from_constants (const MopValue *value)
{
  return follows (value, FALSE, &(guint){ FEW_OPS });
}
