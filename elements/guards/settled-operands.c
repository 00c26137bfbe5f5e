/* OpenVINO computes a convolution or a pooling of constants once, as the model is loaded. Before
 * 2026.5, an elementwise op may write its result over that, if it is the first operand. */
#include "elements/guards/guard.h"

static gboolean
varies (const MopNode *node, const guint8 *varying)
{
  for (guint i = 0; i < node->n_inputs; i++)
    if (mop_input (node, i) && varying[mop_input (node, i)->node->id])
      return TRUE;
  return node->op == MOP_OP_Parameter || node->op == MOP_OP_ReadValue
         || mop_node_has (node, MOP_IMPURE);
}

/* The same op, with a first operand that is computed in every run. */
static MopValue *
spare_first_operand (MopBuilder *b, const MopNode *node)
{
  MopValue *settled = mop_input (node, 0), *x = mop_input (node, 1);

  if (mop_node_has (node, MOP_COMMUTES))
    return mop_rebuild (b, node, (MopValue *[]){ x, settled });
  mop_builder_set_folding (b, FALSE);
  settled = mop_select (b, mop_equal (b, x, x), settled, settled);
  mop_builder_set_folding (b, TRUE);
  return mop_rebuild_with_input (b, node, 0, settled);
}

static void
spare_operands (MopBuilder *b, MopPassRun *run)
{
  MopGraph *graph = mop_builder_get_graph (b);
  g_autofree guint8 *varying = g_new0 (guint8, mop_graph_get_nodes (graph).n);
  g_autoptr (GPtrArray) found = g_ptr_array_new ();

  MOP_FOREACH_NODE (node, graph)
    {
      varying[node->id] = varies (node, varying);
      if (varying[node->id] && node->n_inputs == 2 && mop_node_has (node, MOP_ELEMENTWISE)
          && !mop_input (node, 0)->tensor && !varying[mop_input (node, 0)->node->id])
        g_ptr_array_add (found, node);
    }
  for (guint i = 0; i < found->len; i++)
    {
      MopNode *node = found->pdata[i];

      mop_builder_continue_from (b, node);
      if (mop_pass_run_may_edit (run, node))
        mop_replace (b, node->outputs, spare_first_operand (b, node));
    }
}

MOP_DEFINE_GUARD (settled_operands, "guard-settled-operands",
                  "Keep elementwise ops from overwriting what a layer computed from constants",
                  MOP_FAULT ("An elementwise op overwrites the result of a convolution or pooling "
                             "of constants, so every run but the first is wrong.",
                             .fixed_in = MOP_RELEASE (2026, 5)),
                  .function = spare_operands);
