/* OpenVINO moves a Broadcast behind the arithmetic that follows it, and takes the larger of two
 * sizes for the new target. Where one is 0 and the other 1, an element appears from nowhere. */
#include "elements/guards/guard.h"

#define ARITHMETIC                                                                                 \
  "Add|Subtract|Multiply|Divide|Maximum|Minimum|Power|Mod|FloorMod|SquaredDifference"

static gboolean
may_be_empty (const MopValue *x)
{
  return !mop_shape_is_static (x->shape) && mop_shape_count (x->shape).min == 0;
}

static MopValue *
hold_broadcast (MopBuilder *b, const MopMatch *m)
{
  const MopNode *node = mop_root (m);

  for (guint i = 0; i < node->n_inputs && may_be_empty (node->outputs); i++)
    if (mop_value_is (mop_input (node, i), MOP_OP_Broadcast) && mop_input (node, i)->n_uses == 1)
      return mop_rebuild_behind_barrier (b, node, i);
  return NULL;
}

/* An input is not empty in ordinary use, but a list of what was found is. */
static gboolean
finds_things (MopGraph *graph)
{
  static const MopOp finders[] = { MOP_OP_NonZero, MOP_OP_NonMaxSuppression, MOP_OP_MulticlassNms,
                                   MOP_OP_MatrixNms, MOP_OP_GenerateProposals };

  for (gsize i = 0; i < G_N_ELEMENTS (finders); i++)
    if (mop_graph_count (graph, finders[i]) > 0)
      return TRUE;
  return FALSE;
}

MOP_DEFINE_GUARD (empty_broadcasts, "guard-empty-broadcasts",
                  "Keep a Broadcast whose result may be empty before the arithmetic on it",
                  MOP_FAULT ("Arithmetic on an empty Broadcast gives one element, which shifts a "
                             "detector's labels when a class has no boxes."),
                  .condition = finds_things, MOP_RULES ({ ARITHMETIC, hold_broadcast }));
