/* As OpenVINO merges two reductions or two Slices, or moves a new axis behind a reduction, it goes
 * on using their axes as they are written. Those that count from the start keep their meaning. */
#include "elements/guards/guard.h"

static gboolean
may_be_merged (const MopNode *node, const MopNode *neighbour)
{
  if (node->op == MOP_OP_Unsqueeze)
    return mop_node_has (neighbour, MOP_REDUCES);
  /* A step that moves elements may turn out to move none, and be dropped. */
  return neighbour->op == node->op || mop_node_has (neighbour, MOP_MOVES);
}

static gboolean
has_partner (const MopNode *node)
{
  MOP_FOREACH_USE (use, node->outputs)
    if (may_be_merged (node, use->user))
      return TRUE;
  return may_be_merged (node, mop_input (node, 0)->node);
}

static MopValue *
count_from_start (MopBuilder *b, const MopMatch *m)
{
  const MopNode *node = mop_root (m);
  gint64 rank = MAX (mop_rank (mop_bound (m, "x")), mop_rank (node->outputs)),
         counted[MOP_MAX_RANK];
  MopInts axes;

  if (mop_rank (mop_bound (m, "x")) < 0 || !has_partner (node)
      || !mop_value_get_ints (mop_bound (m, "axes"), &axes) || axes.n > rank)
    return NULL;
  for (guint i = 0; i < axes.n; i++)
    counted[i] = axes.at[i] + (axes.at[i] < 0 ? rank : 0);
  if (mop_ints_equal (axes, (MopInts){ counted, axes.n }))
    return NULL;
  return mop_rebuild_with_input (b, node, node->n_inputs - 1,
                                 mop_vector (b, (MopInts){ counted, axes.n }));
}

MOP_DEFINE_GUARD (negative_axes, "guard-negative-axes",
                  "Use non-negative axes in ops that OpenVINO may merge or swap",
                  MOP_FAULT ("Reductions, Slices and new axes with negative axis numbers are "
                             "merged or swapped wrongly."),
                  MOP_RULES ({ "@reduces(x, axes:known)", count_from_start },
                             { "Unsqueeze(x, axes:known)", count_from_start },
                             { "Slice(x, _, _, _, axes:known)", count_from_start }));
