#include "core/rewrite/pass.h"

static gboolean
has_own_ops (MopGraph *graph)
{
  for (MopOp op = 0; op < MOP_N_OPS; op++)
    if (mop_op_info (op)->opset == MOP_NO_OPSET && mop_graph_count (graph, op) > 0)
      return TRUE;
  return FALSE;
}

static void
lower (MopBuilder *b, MopPassRun *run)
{
  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if (mop_node_info (node)->opset == MOP_NO_OPSET)
      {
        mop_builder_continue_from (b, node);
        mop_replace (b, &node->outputs[0], mop_node_info (node)->lower (b, node));
      }
}

MOP_DEFINE_PASS (lower, "lower", "Replace Mop's own ops by those that the IR has",
                 .mandatory = TRUE, .run_after = MOP_PASSES ("finish"), .condition = has_own_ops,
                 .function = lower);
