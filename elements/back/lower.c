#include "core/rewrite/pass.h"

static gboolean
has_own_ops (MopGraph *graph)
{
  for (MopOp op = 0; op < MOP_N_OPS; op++)
    if (mop_op_info (op)->opset == MOP_NO_OPSET && mop_graph_count (graph, op) > 0)
      return TRUE;
  return FALSE;
}

/* Conditions with one formula are one, whichever tensors their sizes are taken from. */
static gpointer
identify (MopValue *condition)
{
  MopDim truths[MOP_SMALL_COUNT];

  return mop_value_get_elements (condition, truths) == 1 && truths->symbol != 0
             ? GSIZE_TO_POINTER (truths->symbol)
             : condition;
}

/* Whether every Assume holds, as a vector of one element, or NULL if they always do. */
static MopValue *
join_assumptions (MopBuilder *b, const GPtrArray *assumptions)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  MopValue *all = NULL;

  for (guint i = 0; i < assumptions->len; i++)
    {
      MopValue *condition = mop_input (assumptions->pdata[i], 0);

      if (mop_value_is_constant (condition) || !g_hash_table_add (seen, identify (condition)))
        continue;
      if (!mop_dim_same (mop_shape_count (condition->shape), mop_dim (1))
          || mop_rank (condition) > 1)
        condition =
            mop_reduce_logical_and (b, mop_as_vector (b, condition), MOP_VECTOR (b, 0), TRUE);
      all = all ? mop_logical_and (b, all, condition) : condition;
    }
  return all ? mop_as_vector (b, all) : NULL;
}

/* The IR has no assertion, and skips what leads to no output. So one output goes through a Select
 * whose condition is a list of one "true" made a scalar, and that list is empty unless the
 * assumptions hold. At static sizes the runtime folds all this away. */
static void
check_assumptions (MopBuilder *b, const GPtrArray *assumptions)
{
  MopNodes results = mop_graph_get_results (mop_builder_get_graph (b));
  MopValue *hold;

  mop_builder_set_origin (b, "converted_for_other_input_sizes", NULL);
  if (results.n > 0 && (hold = join_assumptions (b, assumptions)))
    {
      MopNode *user = results.at[results.n - 1];

      /* Programs recognize a detector by its last layer. */
      if (mop_value_is (mop_input (user, 0), MOP_OP_DetectionOutput))
        user = mop_input (user, 0)->node;

      MopValue *list = mop_full (b, mop_cast (b, hold, MOP_I64), MOP_BOOLEAN, TRUE);
      MopValue *y = mop_input (user, 0);

      mop_set_input (b, user, 0, mop_select (b, mop_as_scalar (b, list), y, y));
    }
  for (guint i = 0; i < assumptions->len; i++)
    mop_remove (b, assumptions->pdata[i]);
}

static void
lower (MopBuilder *b, MopPassRun *run)
{
  g_autoptr (GPtrArray) assumptions = g_ptr_array_new ();

  MOP_FOREACH_NODE (node, mop_builder_get_graph (b))
    if (node->op == MOP_OP_Assume)
      g_ptr_array_add (assumptions, node);
    else if (mop_node_info (node)->opset == MOP_NO_OPSET)
      {
        mop_builder_continue_from (b, node);
        mop_replace (b, &node->outputs[0], mop_node_info (node)->lower (b, node));
      }
  check_assumptions (b, assumptions);
}

MOP_DEFINE_PASS (lower, "lower", "Replace Mop's own ops by those that the IR has",
                 .mandatory = TRUE, .run_after = MOP_PASSES ("finish"), .condition = has_own_ops,
                 .function = lower);
