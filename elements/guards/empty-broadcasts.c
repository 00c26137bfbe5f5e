/* OpenVINO moves a Broadcast behind the arithmetic that follows it, and takes the larger of two
 * sizes for the new target. Where one is 0 and the other 1, an element appears from nowhere. */
#include "elements/guards/guard.h"

/* It takes a Negative into the sum that follows. */
#define ARITHMETIC                                                                                 \
  "Add|Subtract|Multiply|Divide|Maximum|Minimum|Power|Mod|FloorMod|SquaredDifference|Negative"

/* Whether @axis of @operand may be 1 while that of @wide is not. */
static gboolean
may_stretch (const MopValue *operand, const MopValue *wide, gint axis)
{
  if (!operand || mop_rank (operand) < -axis)
    return TRUE;

  MopDim size = mop_dim_of (operand, axis);

  return size.min <= 1 && size.max >= 1 && !mop_dim_same (size, mop_dim_of (wide, axis));
}

/* Whether the target of the Broadcast @wide may be alone in giving a size of 0. */
static gboolean
sizes_alone (const MopValue *wide, const MopValue *other)
{
  for (gint axis = -mop_rank (wide); axis < 0; axis++)
    if (mop_dim_of (wide, axis).min == 0 && may_stretch (mop_input (wide->node, 0), wide, axis)
        && may_stretch (other, wide, axis))
      return TRUE;
  return FALSE;
}

/* A list of what was found is empty in ordinary use, so there any two sizes may be 0 and 1. */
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

static MopValue *
hold_broadcast (MopBuilder *b, const MopMatch *m)
{
  const MopNode *node = mop_root (m);

  if (mop_shape_is_static (node->outputs->shape) || mop_shape_count (node->outputs->shape).min > 0)
    return NULL;
  for (guint i = 0; i < node->n_inputs; i++)
    {
      const MopValue *wide = mop_input (node, i);

      if (mop_value_is (wide, MOP_OP_Broadcast) && wide->n_uses == 1
          && (sizes_alone (wide, mop_input (node, 1 - i)) || finds_things (node->graph)))
        return mop_rebuild_behind_barrier (b, node, i);
    }
  return NULL;
}

MOP_DEFINE_GUARD (empty_broadcasts, "guard-empty-broadcasts",
                  "Keep a Broadcast whose result may be empty before the arithmetic on it",
                  MOP_FAULT ("Arithmetic on an empty Broadcast gives one element, which shifts a "
                             "detector's labels when a class has no boxes."),
                  MOP_RULES ({ ARITHMETIC, hold_broadcast }));
