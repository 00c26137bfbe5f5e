/* The builder folds as it goes. This pass catches what became constant later, the outputs of nodes
 * that have several, and graphs that were read with folding off. */
#include "core/rewrite/pass.h"

static gboolean
has_known_operands (const MopNode *node)
{
  for (guint i = 0; i < node->n_inputs; i++)
    if (mop_input (node, i)->knowledge == MOP_COMPUTED)
      return FALSE;
  return node->n_inputs > 0;
}

/* An operand may have been replaced by a better known one since the node was built. */
static MopNode *
with_present_knowledge (MopBuilder *b, MopNode *node)
{
  if (mop_value_is_constant (&node->outputs[0]) || !mop_node_info (node)->fold
      || !has_known_operands (node))
    return node;
  return mop_rebuild_with_input (b, node, 0, mop_input (node, 0))->node;
}

static void
fold_constants (MopBuilder *b, MopPassRun *run)
{
  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    {
      if (node->op == MOP_OP_Const)
        continue;
      mop_builder_continue_from (b, node);

      MopNode *twin = with_present_knowledge (b, node);

      for (guint i = 0; i < twin->n_outputs; i++)
        if (twin->outputs[i].knowledge == MOP_STORABLE && node->outputs[i].n_uses > 0
            && mop_pass_run_may_edit (run, node))
          mop_replace (b, &node->outputs[i], mop_materialize (b, &twin->outputs[i]));
    }
}

MOP_DEFINE_PASS (fold_constants, "fold-constants",
                 "Store what is computed from constants alone, unless that is much larger",
                 .function = fold_constants);
